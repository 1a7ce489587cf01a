"""The Rust engine. Private: `docs/spec/ir.md` describes the IR that `Code` takes.

Calls that wait or compute release the GIL, end with KeyboardInterrupt on Ctrl-C, and raise the
errors of `cotally.errors`. Parties are numbered by their place in the program's list.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NotRequired, TypeAlias, TypedDict

VERSION: str
RELAY_UNPROVED: (
    int  # The connections that a relay holds beyond its capacity, until they prove a key.
)
BENCHMARKS: dict[str, str]  # What `bench` can measure, each with one line of help.

# A flat array: little-endian two's complement, and how many 64-bit words each integer takes.
Integers: TypeAlias = tuple[bytes, int]
# Called about ten times a second with the fraction of the work that is done.
OnProgress: TypeAlias = Callable[[float], None]
# Called about ten times a second with the names of the peers that are awaited.
OnWaiting: TypeAlias = Callable[[list[str]], None]

class RequirementFailed(Exception):
    """A `require` did not hold. `args` are the instruction's number and the failed positions."""

class InstructionCost(TypedDict):
    triples: int
    bits: int
    inputs: int
    gates: int
    bytes_sent: int

class Price(TypedDict):
    protocol: str
    nonlinear: str
    preprocessing_rounds: int  # With those of the set-up.
    bytes_sent: int
    seconds: float

class Estimate(Price):
    assumptions: list[str]
    alternatives: list[Price]  # The other protocols, fastest first.
    allows_lpn: bool  # False if any party has ruled it out.
    network: tuple[float, float] | None  # Given or measured. A rate that is not known is infinite.
    online_rounds: int
    array_bytes: int  # The most that a party's arrays take at once.
    peak_bytes: int  # The most that the engine holds at once for one party.
    instructions: list[InstructionCost]
    set_up_bytes: int  # With the instructions' bytes, they make `bytes_sent`.

class StoredKey(TypedDict):
    party: str
    parties: list[str]
    protocol: str
    field_bits: int
    security: int
    in_use: bool
    copied: bool  # Or restored, so that the next run retires it.
    life: float  # The fraction that is left.
    material: dict[str, int]
    bytes: int

class Outcome(TypedDict):
    outputs: list[Integers | None]  # In the listing's order; None where another party learns it.
    protocol: str
    nonlinear: str
    seconds: float
    preprocessing_rounds: int
    online_seconds: float
    online_rounds: int
    online_bytes: int
    bytes_sent: int

class AlignmentCost(TypedDict):
    bytes_sent: int  # By the busier owner, with the most matches that there can be.
    rounds: int
    seconds: float
    peak_bytes: int
    assumptions: list[str]

class Aligned(TypedDict):
    count: int
    places: bytes  # Of the common keys among this party's, ascending, in 32 bits each.
    seconds: float
    bytes_sent: int  # Since the session began.

def modulus(field_bits: int, curve: bool = False) -> int: ...
def has_signed(signing_key: bytes, message: bytes, signature: bytes) -> bool: ...
def smallest_field(security: int) -> int:
    """The bits of the smallest field that is sound at this level. Refuses unknown levels."""

def widest_masked(field_bits: int, security: int, parties: int) -> int:
    """The largest `bits` that `less_than_zero`, `is_zero` and `shift_right` may have."""

def store_segment(keys: int) -> int: ...
def sort_comparisons(batch: int, rows: int) -> int:
    """How many a `sort` makes on average, rounded up."""

def cores() -> int:
    """That this process may use, within its affinity and its container's quota."""

def parameters(settings: Sequence[tuple[int, int, int]]) -> str:
    """For `scripts/levels`: the protocols' sizes as JSON, for each field, level and party count."""

def survey(folder: Path) -> list[StoredKey]:
    """What a party's folder has in stock. It needs no lock."""

class Options:
    def __init__(
        self,
        protocol: str = "auto",
        threads: int = 1,
        cores: float = 1.0,  # This party's share of the machine, for estimates.
        timeout: float | None = None,
        network: tuple[float, float] | None = None,  # Bits a second; round trip in seconds.
        nonlinear: str = "auto",
        lpn: bool = True,  # Whether the party accepts that assumption.
        lattices: bool = True,
    ) -> None: ...

class MaskBudget:
    """Which masks can hide the comparisons and shifts of instructions that have no field yet."""

    def __init__(
        self,
        instructions: str,  # As in a listing.
        lengths: Sequence[int],
        security: int,
        parties: int,
        may_use_bits: bool,
    ) -> None: ...
    def too_wide(self, field_bits: int) -> tuple[int, int] | None:
        """The first instruction that no mask can hide, and the most bits that it could take."""

    def suits(self, field_bits: int) -> bool:
        """Whether all are hidden, and a larger field would be no cheaper."""

    def wrap_from(self, field_bits: int) -> int | None:
        """The fewest bits whose masks should wrap, if statistical ones would leak too much."""

    def leakiest(self, field_bits: int) -> int | None:
        """The instruction whose statistical masks hide least."""

    def spare_bits(self) -> int:
        """With so many to spare above each value, the masks would hide enough."""

class RoughCosts:
    """For choosing between algorithms, in triples and random bits. A table has one batch."""

    def __init__(self, security: int, parties: int) -> None: ...
    def comparison(self, bits: int) -> float: ...
    def permute(self, rows: int, columns: int) -> float: ...
    def select(self, rows: int, key_bits: int, ranks: int) -> float: ...
    def sort(self, rows: int, columns: int, key_bits: int) -> float: ...

class Code:
    def __init__(self, listing: str, blobs: Sequence[bytes]) -> None: ...
    def estimate(self, options: Options) -> Estimate: ...
    @property
    def digest(self) -> bytes: ...
    @property
    def largest_bytes(self) -> int: ...
    def masking_bits(self, options: Options) -> int:
        """How well all statistical masks hide together, up to the security level."""

    def simulate(
        self, inputs: Sequence[Integers], options: Options | None = None
    ) -> list[Integers]:
        """Takes one array for each `input` instruction, in order, and gives every output."""

    def run_in_memory(
        self,
        inputs: Sequence[Integers],
        options: Options,
        state: Path | None = None,  # Holds a folder for each party, by its name.
        on_progress: OnProgress | None = None,
    ) -> list[Outcome]:
        """Runs each party on a thread of this process, with the real protocols."""

class Alignment:
    """What the parties approve of an `mpc.Align`: each table's owner and public size."""

    def __init__(self, tables: Sequence[tuple[int, int]], security: int) -> None: ...
    @property
    def guesses(self) -> list[tuple[int, int]]:
        """The receiver and the sender, each with how many guessed keys it can test by cheating."""

    def cost(self, allows_lpn: bool) -> AlignmentCost: ...
    def run_in_memory(
        self, parties: Sequence[str], keys: Sequence[Integers], options: Options
    ) -> list[Aligned]:
        """Runs each party on a thread of this process. `keys` are by party."""

class Card:
    @staticmethod
    def load(path: Path) -> Card: ...
    @staticmethod
    def parse(text: str) -> Card: ...
    @property
    def text(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def address(self) -> str: ...
    @property
    def relay(self) -> str | None:
        """Where it waits for calls, if it has no address of its own."""

    @property
    def fingerprint(self) -> str: ...
    @property
    def signing_key(self) -> bytes: ...
    def envelope(self, context: bytes, message: bytes) -> bytes:
        """Encrypts to the card's owner, with HPKE. It adds 48 bytes."""

class Identity:
    @staticmethod
    def create(folder: Path, name: str, address: str, is_relay: bool = False) -> Identity:
        """Writes the private key and `NAME.card`. Never overwrites an identity."""

    @staticmethod
    def load(folder: Path) -> Identity: ...
    @staticmethod
    def ephemeral(name: str, address: str) -> Identity: ...
    @property
    def card(self) -> Card: ...
    def open_envelope(self, context: bytes, envelope: bytes) -> bytes | None: ...
    def sign(self, message: bytes) -> bytes: ...

class SealingKey:
    """One party's secret for sealed data. Each `folder` is that party's."""

    @staticmethod
    def ephemeral() -> SealingKey: ...
    @staticmethod
    def create(folder: Path) -> SealingKey:
        """Stores a fresh key, which becomes the current one."""

    @staticmethod
    def current(folder: Path) -> SealingKey | None: ...
    @staticmethod
    def find(folder: Path, id: bytes) -> SealingKey: ...
    def path(self, folder: Path) -> Path: ...
    @property
    def id(self) -> bytes: ...
    @property
    def seed(self) -> bytes: ...

class Listener:
    """A bound port. It starts no thread, so it may be made before a fork."""

    def __init__(self, address: str, proxies: dict[str, tuple[str, str | None]] = ...) -> None:
        """`proxies` are for the party that uses this port, by the address that it dials.

        Each is a HOST:PORT, and perhaps the value of `Proxy-Authorization`.
        """

    @property
    def address(self) -> str: ...

class Session:
    """One party's TLS connections to all the others."""

    def __init__(
        self,
        identity: Identity,
        cards: Sequence[Card],  # Of all parties, this one included, in the program's order.
        listener: Listener,
        options: Options,
        on_waiting: OnWaiting | None = None,
        folder: Path | None = None,  # Keeps keys and material. Locked until the session closes.
        local: bool = False,  # All parties are on this machine: slow the links to `network`.
    ) -> None: ...
    def exchange(self, message: bytes, on_waiting: OnWaiting | None = None) -> list[bytes]:
        """Swaps one public message of at most 64 KiB with everyone; gives all, by party."""

    def negotiate(self, code: Code, on_waiting: OnWaiting | None = None) -> Estimate:
        """Agrees on the code and the protocol, and gives the cost with the stock that all hold."""

    def prepare(
        self,
        code: Code,
        runs: int,
        on_progress: OnProgress | None = None,
        workers: Workers | None = None,
    ) -> Outcome:
        """Adds the material for so many runs to the folder's stock, and closes."""

    def align(
        self,
        alignment: Alignment,
        keys: Integers,  # Distinct, and of one width at both owners. Other parties have none.
        on_progress: OnProgress | None = None,
        on_waiting: OnWaiting | None = None,
    ) -> Aligned:
        """Approves what was negotiated. Once all have, the owners find their common keys."""

    def finish(self) -> None:
        """Ends a session that has no run, once the peers have all that was sent."""

    def decline(self) -> None:
        """Tells the peers that this party will not run the program, and closes."""

    def run(
        self,
        code: Code,
        inputs: Sequence[Integers],  # One for each of this party's `input` instructions.
        on_progress: OnProgress | None = None,
        on_waiting: OnWaiting | None = None,  # Until every peer has approved.
    ) -> Outcome:
        """Negotiates, unless that has been done; then runs, and closes."""

def examine(
    identity: Identity,
    cards: Sequence[Card],
    listener: Listener,
    wait: float,
    waiting: OnWaiting,
    /,
) -> list[tuple[str | None, tuple[float, float] | None]]:
    """By peer: a problem; or the rate and round trip; or neither if it is running a job."""

def relay(listener: Listener, served: Sequence[Card], capacity: int) -> None:
    """Relays until Ctrl-C, for anyone if `served` is empty. A call takes two descriptors."""

class Workers:
    """A driver's connections to workers that `serve` it."""

    def __init__(self, driver: Identity, cards: Sequence[Card]) -> None: ...

def serve(worker: Identity, driver: Card, listener: Listener) -> None: ...

class CircuitFigures(TypedDict):
    seconds: float
    online_seconds: float
    online_rounds: int
    bytes_sent: int
    stored_bits_each_gate: NotRequired[float]  # For TinyTable.

class Circuit:
    def __init__(self, text: str) -> None:
        """Reads Bristol Fashion, or raises a `ProgramError` that names the line."""
    @property
    def input_widths(self) -> list[int]: ...
    @property
    def output_widths(self) -> list[int]: ...
    @property
    def and_gates(self) -> int: ...
    def evaluate(self, planes: bytes) -> bytes:
        """In the clear. A byte stands for a bit, and each wire has one for every instance."""

    def run(
        self,
        inputs: list[bool],
        engine: str,
        parties: int,
        security: int,
        copies: int,
        options: Options,
    ) -> tuple[list[bool], CircuitFigures]:
        """Runs all parties on threads. Takes the input wires, and gives the output wires."""

class Cipher:
    def __init__(self, name: str, method: str, key_bytes: int, parties: int) -> None: ...
    @property
    def block_bytes(self) -> int: ...
    def encrypt(self, keys: bytes, blocks: bytes) -> bytes:
        """In the clear, on planes as for `Circuit.evaluate`: bit b of byte i is plane 8·i + b."""

def bench(
    what: str,
    parties: int,
    field: str,  # "64", "128", "256" or "gf2".
    security: int,
    count: int | None,
    options: Options,
    on_progress: OnProgress | None = None,
) -> dict[str, float]:
    """Gives `count`, `per_second`, `kbit_each`, `setup_seconds`, `setup_bytes`, and for
    `multiply` also `dependent_microseconds`."""
