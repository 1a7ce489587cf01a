"""What to write in place of a method or a function of pandas' that secret tables lack."""

_BY_NAMES = {
    "apply": "write it on whole columns, with arithmetic, np.where and .map({...})",
    "empty": "write .size == 0, which is a secret",
    "combine_first": "write .fillna(other)",
    "dot": "write (a * b).sum()",
    "iterrows itertuples": "work on whole columns",
    "unique": "write .drop_duplicates()",
    "is_unique": "write ~x.duplicated().any()",
    "hasnans": "write x.isna().any()",
    "melt": "write pd.concat([df[keys].assign(variable=name, value=df[name]) for name in names])",
    "case_when": "write np.select(conditions, choices, default)",
    "skew": "write the moments out, as in ((x - x.mean()) ** 3).mean()",
    "kurt kurtosis": "write the moments out, as in ((x - x.mean()) ** 4).mean()",
    "sample": "a random choice would be public; filter with a mask, or write .head(n)",
    "plot hist boxplot": "return the result, and plot that",
    "to_csv to_excel to_json to_parquet": "return the table, and write that",
}
_INSTEAD = {name: advice for names, advice in _BY_NAMES.items() for name in names.split()}


def instead_of(name: str) -> str:
    return _INSTEAD.get(name, "docs/pandas.md#what-is-supported lists what is")
