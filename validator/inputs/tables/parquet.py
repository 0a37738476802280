"""Parquet files."""

from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from validator.inputs.tables.cells import (
    GLANCE_ROWS,
    Cells,
    Wanted,
    check_bytes,
    check_cells,
    check_rows,
    choose_columns,
)


def read_parquet(path: Path, wanted: Wanted) -> Cells:
    schema, metadata = pq.read_schema(path), pq.read_metadata(path)
    check_rows(path, metadata.num_rows)
    header = ["" if name.startswith("__index_level_") else name for name in schema.names]
    chosen = {name: schema.field(position) for name, position in choose_columns(header, wanted, path, None).items()}
    named = {*wanted.names, *(wanted.sequence.columns if wanted.sequence else ())}
    chosen = {name: field for name, field in chosen.items() if name in named or _holds_plain_values(field.type)}
    stored = {field.name for field in chosen.values()}
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    chunks = [chunk for chunk in chunks if {chunk.path_in_schema, chunk.path_in_schema.split(".")[0]} & stored]
    check_cells(path, sum(chunk.num_values for chunk in chunks))
    check_bytes(path, sum(chunk.total_uncompressed_size for chunk in chunks))

    # Text is read as a dictionary first, since one long value can stand for any number of copies.
    texts = [field.name for field in chosen.values() if field.type in (pa.string(), pa.large_string(), pa.binary())]
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        read = partial(_first_records, file) if wanted.glance and metadata.num_rows else file.read
        columns = {name: read([field.name])[field.name] for name, field in chosen.items()}
    packed = {name: column for name, column in columns.items() if chosen[name].name in texts}
    parts = (part for column in packed.values() for part in column.chunks)
    check_bytes(path, sum(pc.sum(pc.binary_length(part.dictionary).take(part.indices)).as_py() or 0 for part in parts))
    columns |= {name: column.cast(pa.string()) for name, column in packed.items()}
    return Cells(header, columns, lambda record: None, typed=True)


def _first_records(file: pq.ParquetFile, columns: list[str]) -> pa.Table:
    return pa.Table.from_batches([next(file.iter_batches(GLANCE_ROWS, columns=columns))])


def _holds_plain_values(kind: pa.DataType) -> bool:
    """Lists and bytes are read only where something names them."""
    return not (pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_fixed_size_binary(kind))
