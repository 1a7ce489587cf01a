"""Tables and queries of SQLite and of a real PostgreSQL as inputs."""

import datetime
import os
import sqlite3
import traceback
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import psycopg
import pytest
from inputs import postgres
from inputs.postgres import PASSWORD, USER

import cotally as mpc
from cotally.io.inputs import from_argument, from_value

BIG = 2**63 - 1
ODD = 'odd"; drop table staff; --'
SCHEMA = """
create table staff (id bigint primary key, badge bigint, pay {decimal}, rate double precision,
    team text, start date, seen timestamp);
insert into staff values
    (1, 9223372036854775807, '12345678901234567890.01', 0.123456789012345, 'NA', '2024-02-29',
     '2024-03-05 23:59:59'),
    (2, null, '-0.10', 2, 'ops', null, '1999-12-31 00:00:01'),
    (3, 9007199254740993, null, -1, null, '1900-01-01', null);
create index by_rate on staff (rate);
update staff set id = 1 where id = 1;
create table "odd""; drop table staff; --" as select 7 as x;
create view "select few" as select id as x from staff where id > 2;
create table nobody (x integer);
"""
DAYS = mpc.Date("1900-01-01", "2030-01-01", missing=True)
STAFF = {
    "badge": mpc.Int(0, BIG, missing=True),
    "pay": mpc.Real(-1, 10**20, decimals=2, missing=True),
    "rate": mpc.Real(-1, 2, decimals=15),
    "team": mpc.Category(["NA", "ops"], missing=True),
    "start": DAYS,
    "seen": DAYS,
}


@pytest.fixture(scope="session")
def socket():
    if not postgres.programs() and not os.environ.get("CI"):
        pytest.skip("needs PostgreSQL's server, which .ci/run installs")
    with postgres.server() as folder:
        settings = {"host": folder, "port": 5432, "user": USER, "password": PASSWORD}
        with psycopg.connect(dbname="postgres", **settings) as connection:
            connection.execute(SCHEMA.format(decimal="numeric"))
            connection.execute('create schema hr; create table hr."Leave" as select 4 as x')
            connection.execute("create sequence counter")
        yield quote(folder, safe="") + ":5432"


@pytest.fixture
def postgresql(socket):
    return f"postgresql://{USER}:{quote(PASSWORD, safe='')}@{socket}/postgres"


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "h r?#%.db")) as connection:
        connection.executescript(SCHEMA.format(decimal="text"))
    return f"sqlite:///{path}"


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    return request.getfixturevalue(request.param)


def table(text, columns, most=None):
    rows = from_value("t", "alice", mpc.Input("alice", mpc.Table(columns, most)), text)
    gaps = {name: rows.missing.get(name, False) for name in columns}
    return {name: np.where(gaps[name], None, rows.codes[name]).tolist() for name in columns}


def day(*parts):
    return (datetime.date(*parts) - datetime.date(1970, 1, 1)).days


def test_values_are_exact(url):
    want = {
        "badge": [BIG, None, 2**53 + 1],
        "pay": [1234567890123456789001, -10, None],
        "rate": [123456789012345, 2 * 10**15, -(10**15)],
        "team": [0, 1, None],
        "start": [day(2024, 2, 29), None, day(1900, 1, 1)],
        "seen": [day(2024, 3, 5), day(1999, 12, 31), None],
    }
    assert table(f"{url}::staff", STAFF) == want
    assert table(f"{url}::SELECT * FROM staff ORDER BY id;", STAFF) == want


def test_columns_of_one_table_line_up(url, read):
    assert read(f"{url}::Staff:ID") == [1, 2, 3]
    assert read(f"{url}::staff:rate", STAFF["rate"])[1:] == [2 * 10**15, -(10**15)]
    assert read(f"{url}::select id, id * 2 as b from staff where id < 2", shape=(1, 2)) == [[1, 2]]
    assert read(f"{url}::select count(*) from staff where team like '%p%'", shape=()) == 1
    assert read(f"{url}::select id from staff where team = 'a@b::c'") == []
    assert table(f"{url}::nobody", {"x": mpc.Int(0, 1)}) == {"x": []}


def test_a_name_stays_a_name(url, read):
    assert read(f"{url}::{ODD}") == [7]
    assert read(f"{url}::select few") == [3]
    with pytest.raises(mpc.InputError, match=r"no table named .*; it has .*'nobody'"):
        read(f"{url}::staff; drop table staff")


@pytest.mark.parametrize(
    "query",
    [
        "select 1 as x; commit; delete from staff",
        "with d as (select 1) delete from staff returning id",
        "with d as (delete from staff returning id) select * from d",
        "select nextval('counter')",
        "/**/ vacuum into 'copy.db'",
        "/**/ attach 'copy.db' as other",
    ],
)
def test_nothing_is_changed(url, read, query):
    with pytest.raises(mpc.InputError):
        read(f"{url}::{query}")
    assert read(f"{url}::staff:id") == [1, 2, 3]
    assert not Path("copy.db").exists()


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ("", "give a .* database as"),
        ("::staff", "choose one"),
        ("::stuff:pay", "no table named 'stuff:pay'"),
        ("::staff:wage", "no column is named 'wage'"),
        ("::staff:badge", "the table 'staff', row 2, column 'badge': the value is missing"),
        ("::select 10 * id as x from staff where id = 2 union select 99999999", "row 2.*outside"),
        ("::select wage from staff", "wage"),
    ],
)
def test_refusals(url, read, request_, message):
    with pytest.raises(mpc.InputError, match=message):
        read(url + request_)


def test_too_many_rows_are_refused_without_reading_them(url):
    endless = "with recursive n(x) as (select 1 union all select x + 1 from n) select x from n"
    with pytest.raises(mpc.InputError, match="max_rows=5"):
        table(f"{url}::{endless}", {"x": mpc.Int(0, 9)}, 5)


def test_no_sqlite_file_is_made(read, tmp_path):
    with pytest.raises(mpc.InputError, match=r"there is no file new\.db"):
        read("sqlite:///new.db::staff")
    assert not list(tmp_path.iterdir())
    Path("text.db").write_text("pay\n" * 100)
    with pytest.raises(mpc.InputError, match="not a database"):
        read("sqlite:///text.db::staff")


def test_postgresqls_own_types_and_names(postgresql, socket, read):
    assert read(f"{postgresql}::hr.leave") == [4]
    settings = f"user={USER}&password={quote(PASSWORD, safe='')}"
    assert read(f"postgres+psycopg://{socket}/postgres?{settings}::select '5'::int") == [5]
    name = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    query = f"select true a, 0.1::real b, '{name}'::uuid c, 'NaN'::numeric d, 101.00 e"
    columns = {"a": mpc.Int(0, 1), "b": mpc.Real(0, 1, decimals=12), "c": mpc.Key()}
    columns |= {"d": mpc.Int(0, 1, missing=True), "e": mpc.Key()}
    plain = {"a": [1], "b": ["0.1"], "c": [name], "d": [None], "e": [101]}
    assert table(f"{postgresql}::{query}", columns) == table(plain, columns)
    assert read(f"{postgresql}::select '\\x00ff'::bytea", mpc.Bytes(2)) == [[0, 255]]


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://clerk:hunter2@{socket}/postgres::staff",
        "postgresql://hunter2:hunter2@{socket}/postgres::staff",
        "postgresql://clerk:hunter%32@{socket}/postgres::staff",
        "postgresql://clerk:hunter%zz@{socket}/postgres::staff",
        "postgresql://clerk:hunter%ff@{socket}/postgres::staff",
        "postgresql://clerk:a@hunter2@{socket}/postgres::staff",
        "postgresql://clerk:hunter/2@{socket}/postgres::staff",
        "postgresql://clerk:hunter::hunter@{socket}/postgres::staff",
        "postgresql://clerk:1/hunter::hunter@{socket}/postgres::staff",
        "postgresql://clerk:hunter2@{socket}/postgres",
        "postgresql://{socket}/postgres?user=clerk&password=hunter2::staff",
        "postgresql://{socket}/postgres?user=clerk&password=a&hunter2::staff",
        "postgresql://{socket}/postgres?user=clerk&password=a::hunter2::staff",
        "postgresql:/clerk:hunter2@{socket}/postgres::staff",
        "mysql://clerk:hunter2@{socket}/hr::staff",
        "other://clerk:hunter2@{socket}/hr?password=hunter2::staff",
    ],
)
def test_no_message_or_traceback_has_the_password(socket, text, monkeypatch):
    def connect(original=psycopg.connect, **settings):
        assert settings["host"] == unquote(socket).removesuffix(":5432"), "the URL was misread"
        return original(**settings)

    monkeypatch.setattr(psycopg, "connect", connect)
    declared, text = mpc.Input("alice", mpc.Table(STAFF)), text.format(socket=socket)
    for reader, value in [(from_argument, text), (from_value, text), (from_value, Path(text))]:
        with pytest.raises(mpc.InputError) as refused:
            reader("t", "alice", declared, value)
        assert "hunter" not in "".join(traceback.format_exception(refused.value))


def test_from_the_command(shell, postgresql):
    words = ["run", "dot.py", "--state=state", "--input=y=[1,10,100]"]
    out, err = shell.text(*words, f"--input=x={postgresql}::staff:id")
    assert "321" in out
    shown = [out, err, (shell.folder / "state" / "alice" / "runs.jsonl").read_text()]
    for misplaced in (postgresql, f"--input={postgresql}?sslmode=disable::staff"):
        shown.append(shell.refusal(*words, misplaced))
    assert not [text for text in shown if "s3cr" in text]


def test_instants_and_text_keep_their_values(postgresql):
    instant = "2024-03-31 03:30:00.000001"
    columns = {
        "naive": mpc.DateTime("2024-01-01", "2025-01-01", unit="us"),
        "zoned": mpc.DateTime("2024-01-01", "2025-01-01", unit="us", zone="Europe/Oslo"),
        "town": mpc.Text(8),
    }
    query = f"select timestamp '{instant}' naive, timestamptz '{instant}+02' zoned, 'Tromsø' town"
    plain = {"naive": [instant], "zoned": [f"{instant}+02:00"], "town": ["Tromsø"]}
    url = f"{postgresql}?options=-cTimeZone%3DAsia/Tokyo"
    assert table(f"{url}::{query}", columns) == table(plain, columns)
