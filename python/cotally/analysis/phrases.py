"""A sentence for each operation, for a reader who does not know NumPy or pandas."""

from collections.abc import Callable, Mapping
from typing import Any

from cotally.analysis.uses import Function, Secret, Use
from cotally.study.forms import CARRIES, TAKES
from cotally.study.steps import Reference
from cotally.text import listed

# Each takes the first operands. Any others are added with their keywords.
_SENTENCES = {
    **{"add": "Add {} and {}", "sub": "From {} subtract {}", "mul": "Multiply {} by {}"},
    **{"truediv": "Divide {} by {}", "floordiv": "Divide {} by {}, and round down"},
    **{"mod": "Take the remainder of {} after dividing by {}", "pow": "Raise {} to the power {}"},
    **{"neg": "Change the sign of {}", "abs": "Drop the sign of {}", "round": "Round {}"},
    **{"floor": "Round {} down", "ceil": "Round {} up", "square": "Square {}"},
    **{"lt": "Test whether {} is below {}", "le": "Test whether {} is at most {}"},
    **{"gt": "Test whether {} is above {}", "ge": "Test whether {} is at least {}"},
    **{"eq": "Test whether {} equals {}", "ne": "Test whether {} differs from {}"},
    **{"and": 'Combine {} and {} by "and"', "or": 'Combine {} and {} by "or"'},
    **{"xor": 'Combine {} and {} by "exclusive or"', "invert": 'Apply "not" to {}'},
    **{"to_binary": "Read the bits of {} as an element of GF(2^128), where adding is XOR"},
    **{"from_binary": "Read the bits of {} as an integer"},
    **{"isin": "Test whether {} is among {}", "between": "Test whether {} is from {} to {}"},
    **{"isna": "Test whether {} is missing", "notna": "Test whether {} is present"},
    **{"isnan": "Test whether {} is missing", "fillna": "Replace what is missing in {} by {}"},
    **{"minimum": "Take the smaller of {} and {}", "maximum": "Take the larger of {} and {}"},
    **{"clip": "Limit {} to the range from {} to {}", "astype": "Convert {} to {}"},
    **{"mask": "Replace {} where {} holds", "map": "Translate each value of {} by {}"},
    **{
        "matmul": "Take the matrix product of {} and {}",
        "dot": "Take the dot product of {} and {}",
    },
    **{"groupby": "Group the rows of {} by {}", "query": "Keep the rows of {} where {} holds"},
    **{"merge": "Join {} with {}", "join": "Join {} with {}", "concat": "Put {} together"},
    **{"concatenate": "Put {} together", "stack": "Stack {}", "assign": "Add columns to {}"},
    **{"dropna": "Leave out what is missing in {}", "drop": "Leave out part of {}"},
    **{"drop_duplicates": "Leave out repeated rows of {}", "copy": "Copy {}"},
    **{"sort": "Sort {}", "sort_values": "Sort {}", "sort_index": "Sort {} by its labels"},
    **{"head": "Keep the first rows of {}", "tail": "Keep the last rows of {}"},
    **{"nlargest": "Keep the largest rows of {}", "nsmallest": "Keep the smallest rows of {}"},
    **{"agg": "Summarise {}", "transform": "Give each row of {} its group's {}"},
    **{"value_counts": "Count the rows with each value of {}", "cut": "Put {} into the bands {}"},
    **{"histogram": "Count the values of {} by band", "crosstab": "Count the rows by {} and {}"},
    **{"pivot_table": "Summarise {} in a table", "unstack": "Spread {} out as a table"},
    **{"reset_index": "Make columns of the labels of {}", "to_numpy": "Take {} as an array"},
    **{"reshape": "Rearrange {} in the shape {}", "T": "Transpose {}", "transpose": "Transpose {}"},
    **{"linalg.lstsq": "By least squares on {}, fit {}", "linalg.inv": "Invert the matrix {}"},
    **{"linalg.solve": "Solve the equations with the matrix {} and the right side {}"},
    **{"qcut": "Put {} into bands by its quantiles"},
    **{"searchsorted": "Among the edges {}, find the place of {}"},
    **{"interp": "At {}, read off the line through the points {} with the heights {}"},
    **{"lookup": "In the table {}, look up {}", "to": "Let only the party {} learn {}"},
    **{"stats.as_category": "Take each value that {} can have as a label"},
    **{"stats.efron": "Take Cox's sums for the times {}, the events {}, terms {} and risks {}"},
    **{"seal": "Encrypt {} under a key that no party knows"},
    **{"apply": "For each group or value of {}, take {}", "columns=": "Name the columns of {} {}"},
    **{"shift": "Give each row of {} the value of an earlier or later one"},
    **{"diff": "Take the differences between neighbours in {}"},
    **{"pct_change": "Take the relative changes between neighbours in {}"},
    **{"ffill": "Replace what is missing in {} by the last value before it"},
    **{"bfill": "Replace what is missing in {} by the next value after it"},
    **{"rolling": "Give each row of {} a window of its neighbours"},
    **{"merge_asof": "Join each row of {} with the nearest in time of {}"},
    **{"to_period": "Take the period that {} falls in", "resample": "Group the rows of {} by time"},
    **{"isocalendar": "Take the ISO year, week and weekday of {}"},
    **dict.fromkeys(("to_timestamp", "start_time"), "Take the start of the period {}"),
    "resolution": "From the declared types, take the worth of the last digit of {}, the term {}",
    "scale": "From the declared types, take a power of two above the size of {}",
    "reveal": "Show {} to all parties, during the run",
    "check_range": "Tell all parties whether {} lies from {} to {}, and stop if not",
}
_STATISTICS = {
    **{"sum": "sum", "mean": "mean", "average": "mean", "median": "median", "prod": "product"},
    **{"product": "product", "shape": "shape"},
    **{"min": "smallest value", "max": "largest value", "count": "number of values"},
    **{"size": "number of rows", "nunique": "number of different values", "var": "variance"},
    **{"std": "standard deviation", "sem": "standard error", "quantile": "quantile"},
    **{"percentile": "percentile", "first": "first value", "last": "last value", "rank": "ranks"},
    **{"argmax": "position of the largest value", "argmin": "position of the smallest value"},
    **{"idxmax": "label of the largest value", "idxmin": "label of the smallest value"},
    **{"cumprod": "running product"},
    **{"cumsum": "running total", "corr": "correlation", "corrcoef": "correlation"},
    **{"cov": "covariance", "sqrt": "square root", "exp": "exponential", "log": "logarithm"},
    **{"erf": "error function", "erfc": "complementary error function"},
    **{"expit": "logistic function", "mode": "most frequent values", "describe": "summary"},
    **{"linalg.eigh": "eigenvalues and eigenvectors", "linalg.eigvalsh": "eigenvalues"},
    **{name: name for name in ("year", "month", "day", "hour", "minute", "quarter", "weekday")},
}
# The usual second operand, where a program often gives it by keyword or by position alike.
_SECOND = {"round": "decimals", "groupby": "by", "cut": "bins", "head": "n", "tail": "n"}
_SECOND |= {"sort_values": "by", "quantile": "q", "agg": "func", "mask": "cond", "where": "cond"}
_SECOND |= {"qcut": "q", "percentile": "q", "nanpercentile": "q", "nanquantile": "q"}
_SECOND |= {"shift": "periods", "rolling": "window", "to_period": "freq", "resample": "rule"}
_SECOND |= dict.fromkeys(("sum", "mean", "min", "max", "argmin", "argmax", "std", "var"), "axis")
_LIBRARIES = {"np": "NumPy's ", "pd": "pandas' ", "mpc": "cotally's "}

_Noun = Callable[[Any], str]


def sentence(use: Use, op: str, noun: _Noun, locators: Mapping[Reference, str]) -> str:
    args, kwargs = list(use.args), dict(use.kwargs)
    if len(args) == 1 and _SECOND.get(use.name) in kwargs:
        args.append(kwargs.pop(_SECOND[use.name]))
    template = _template(use, op, args, locators)
    if template.count("{}") > len(args):
        template = _by_name(use, op, min(len(args), 1))
    count = template.count("{}")
    rest = [noun(x) for x in args[count:]]
    if len(rest) == 1 and count == 1 and use.name in _SECOND:
        rest = [f"{_SECOND[use.name]} = {rest[0]}"]
    rest += [f"{key if _is_plain(key) else noun(key)} = {noun(x)}" for key, x in kwargs.items()]
    words = template.format(*map(noun, args[:count]))
    if op.startswith("i") and op[1:] == use.name:
        words += ", in place"
    return f"{words}, with {listed(rest)}." if rest else f"{words}."


def _is_plain(keyword: str) -> bool:
    return keyword.isascii() and keyword.isidentifier() and len(keyword) <= 20


def _template(use: Use, op: str, args: list[Any], locators: Mapping[Reference, str]) -> str:
    first = args[0] if args else None
    kind = first.form.kind if isinstance(first, Secret) else None
    if use.name == TAKES:
        args[:] = args[1:]
        return "Take the next group of {}" if use.args[-1].form.kind == "groups" else "Take {}"
    if use.name == CARRIES:
        args[:] = [_one_or_all(args[1])]
        return "Begin a step of a loop with its state, which at first is {}"
    if use.name == "iterate" and len(args) == 3 and isinstance(args[1], Function):
        return _loop(args)
    if use.name in ("getitem", "setitem"):
        if _is_filter(args[1], kind):
            args[1:2] = args[1]
            action = "take the columns {}" if use.name == "getitem" else "set the columns {} to {}"
            return f"In the rows of {{}} where {{}} holds, {action}"
        return _item(use, kind, locators.get(getattr(first, "reference", "")))
    if use.name == "reset_index" and use.argument(1, "drop"):
        return "Number the rows of {} anew"
    if use.name == "clip" and len(args) == 3 and (args[1] is None or args[2] is None):
        is_ceiling = args[1] is None
        del args[1 if is_ceiling else 2]
        return f"Limit {{}} to at {'most' if is_ceiling else 'least'} {{}}"
    if use.name == "noisy":
        unit = "row" if args[2] is None else "key in the column {}"
        del args[2 + (args[2] is not None) :]
        return f"Add noise to {{}}, with the epsilon {{}} for each {unit}"
    if use.name == "where":
        return (
            "Keep {} only where {} holds" if op[0] == "." else "Where {} holds take {}, and else {}"
        )
    if statistic := _STATISTICS.get(use.name.removeprefix("nan")):
        each = {"groups": " in each group", "windows": " in each window"}.get(str(kind), "")
        return f"Take the {statistic} of {{}}{each}"
    return _SENTENCES.get(use.name) or _by_name(use, op, 1)


def _loop(args: list[Any]) -> str:
    ((state, flag),) = args[1].gives
    args[:] = [_one_or_all(state), args[2], *[flag] * (flag is not False)]
    words = "Repeat that step with {} as the next state, "
    if flag is False:
        return words + "{} times in all, and take the last"
    return words + "at most {} times or until {} holds, and take the last. All parties learn when"


def _one_or_all(state: list[Any]) -> Any:
    return state[0] if len(state) == 1 else state


def _is_filter(key: Any, kind: str | None) -> bool:
    is_pair = kind == "frame" and type(key) is tuple and len(key) == 2
    return is_pair and isinstance(key[0], Secret | Function)


def _item(use: Use, kind: str | None, locator: str | None) -> str:
    key = use.args[1]
    if use.name == "setitem":
        is_column = kind == "frame" and not locator and isinstance(key, str)
        return f"In {{}}, set the {'column' if is_column else 'part'} {{}} to {{}}"
    is_mask = isinstance(key, Secret) and key.form.is_mask
    if is_mask or (isinstance(key, Secret | Function) and kind in ("series", "frame")):
        return "Keep the rows of {} where {} holds"
    if kind in ("frame", "groups", "windows") and not locator and isinstance(key, str | list):
        return f"From {{}}, take the column{'s' * isinstance(key, list)} {{}}"
    by_position = kind == "array" or locator == "iloc"
    return f"From {{}}, take what is at the {'position' if by_position else 'label'} {{}}"


def _by_name(use: Use, op: str, operands: int) -> str:
    """Lowering has accepted the name, so it is none of the file's own text."""
    library = _LIBRARIES.get(op.partition(".")[0], "")
    return f"Apply {library}{use.name}{' to {}' * operands}"
