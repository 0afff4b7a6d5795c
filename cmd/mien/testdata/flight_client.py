"""Reads stored and live rows of the cameras a and b. Usage: flight_client.py ADDRESS CERTIFICATE TOKEN"""

import json
import sys
from pathlib import Path

import pyarrow as pa
from pyarrow import flight

address, certificate, token = sys.argv[1:]
client = flight.connect(f"grpc+tls://{address}", tls_root_certs=Path(certificate).read_bytes())
options = flight.FlightCallOptions(headers=[(b"authorization", f"Bearer {token}".encode())])


def get(**ticket):
    return client.do_get(flight.Ticket(json.dumps(ticket)), options)


def refused(error, text, call):
    try:
        call()
    except error as e:
        assert text in str(e), e
    else:
        raise AssertionError(f"not refused: {text}")


refused(flight.FlightUnauthenticatedError, "Bearer", lambda: list(client.list_flights()))
refused(flight.FlightUnauthenticatedError, "Bearer", lambda: client.do_get(flight.Ticket('{"table": "faces"}')))
refused(pa.ArrowInvalid, "no table", lambda: get(table="../faces"))
refused(pa.ArrowInvalid, "unknown field", lambda: get(table="faces", strem="a"))

tables = {info.descriptor.path[0].decode(): info for info in client.list_flights(options=options)}
assert list(tables) == ["frames", "faces", "tracks", "episodes", "windows", "visits", "events"]

abandoned = get(table="faces", live=True)
live, rows = get(table="faces", stream="a", live=True), []
while len(rows) < 25:
    chunk = live.read_chunk()
    assert json.loads(chunk.app_metadata.to_pybytes()) == {"missed": 0}
    rows += chunk.data.to_pylist()
live.cancel()

# The rows just seen are stored, in a part or still in the journal.
by_pts = get(table="faces", stream="a", **{"from": rows[0]["pts"], "to": rows[-1]["pts"]}).read_all()
assert by_pts.to_pylist() == rows[:-1]
assert by_pts.schema.equals(tables["faces"].schema)
by_time = get(table="faces", stream="a", **{"from": rows[3]["time"].isoformat()}).read_all().to_pylist()
assert by_time[0]["time"] == rows[3]["time"] and rows[-1] in by_time
everything = client.do_get(tables["frames"].endpoints[0].ticket, options).read_all().to_pylist()
assert {row["stream"] for row in everything} == {"a", "b"}
assert len({(row["stream"], row["frame"]) for row in everything}) == len(everything)
assert get(table="episodes", stream="nobody").read_all().num_rows == 0
