"""Checks that pyarrow, Polars and DuckDB read the same values from every format that they support."""

import csv
import json
import sys
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds

root = Path(sys.argv[1])


def plain(value, kind):
    """Gives a value the type of its column in Arrow, since text formats have fewer."""
    if value is None:
        return None
    if pa.types.is_list(kind):
        return [plain(v, kind.value_type) for v in (json.loads(value) if isinstance(value, str) else value)]
    if pa.types.is_timestamp(kind):
        return (datetime.fromisoformat(value) if isinstance(value, str) else value).replace(tzinfo=UTC)
    return pa.scalar(value, kind).as_py()


def readers(table):
    folder = {name: root / name / table for name in ("arrow", "parquet", "csv", "jsonl")}
    files = {name: f"{path}/**/*.{name}" for name, path in folder.items()}
    nulls = ds.CsvFileFormat(convert_options=pyarrow.csv.ConvertOptions(strings_can_be_null=True))
    yield "pyarrow parquet", ds.dataset(folder["parquet"]).to_table()
    yield "pyarrow csv", ds.dataset(folder["csv"], format=nulls).to_table()
    yield "polars arrow", pl.read_ipc(files["arrow"]).to_arrow()
    yield "polars parquet", pl.read_parquet(files["parquet"]).to_arrow()
    yield "polars csv", pl.read_csv(files["csv"], infer_schema_length=None).to_arrow()
    arrow = ds.dataset(folder["arrow"], format="arrow")
    duckdb.sql("set timezone = 'UTC'")
    yield "duckdb arrow", duckdb.from_arrow(arrow).to_arrow_table()
    for name, function in (("parquet", "read_parquet"), ("csv", "read_csv"), ("jsonl", "read_json")):
        if name != "jsonl" or arrow.count_rows():
            query = f"from {function}(?, hive_partitioning = false)"
            yield f"duckdb {name}", duckdb.sql(query, params=[files[name]]).to_arrow_table()
    if arrow.count_rows():  # JSON Lines with no line has no columns either.
        yield "pyarrow jsonl", ds.dataset(folder["jsonl"], format="json").to_table()
        yield "polars jsonl", pl.read_ndjson(files["jsonl"], infer_schema_length=None).to_arrow()
    else:
        assert [path.stat().st_size for path in folder["jsonl"].rglob("*.jsonl")] == [0]


for table in ("frames", "faces", "tracks", "episodes", "windows", "visits", "events", "descriptors"):
    want = ds.dataset(root / "arrow" / table, format="arrow").to_table()
    assert ds.dataset(root / "parquet" / table).schema.metadata[b"mien.format"] == b"1"
    expected = want.to_pylist()
    for name, got in readers(table):
        assert set(got.column_names) == set(want.column_names), (name, table)
        rows = [{f.name: plain(row[f.name], f.type) for f in want.schema} for row in got.to_pylist()]
        for row in rows if name.endswith("csv") else []:
            row["stream"] = row["stream"].removeprefix("'")
        assert rows == expected, (name, table)
    print(table, want.num_rows)

for path in (root / "csv").rglob("*.csv"):
    with open(path, encoding="utf-8-sig", newline="") as file:
        assert not any(row["stream"].startswith("=") for row in csv.DictReader(file))
