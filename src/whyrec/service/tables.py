"""What the routes for tables of customers share: one owner's rows, and the table as a file."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

from fastapi import Response
from pydantic import Field, model_validator

from whyrec.batch.calls.queries import ColumnsQuery
from whyrec.batch.calls.table import CallList
from whyrec.options import Text
from whyrec.service.desk import VERSION_HEADER, View

_MEDIA = {"xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "csv": "text/csv"}
AS_FILES: dict[int | str, dict[str, Any]] = {200: {"content": {media: {} for media in _MEDIA.values()}}}


class TableRequest(ColumnsQuery):
    owner: Text | None = Field(None, description="Keep the customers with this value of `by`.")
    format: Literal["json", "xlsx", "csv"] = Field("json", description="Any but JSON comes as a file to save.")

    @model_validator(mode="after")
    def _owner_has_its_column(self) -> Self:
        if self.owner is not None and self.by is None:
            raise ValueError("`owner` is a value of one of the customers' columns. Name that column as `by`.")
        return self

    def for_library(self) -> dict[str, Any]:
        fields = {name: own for name, own in self.stated().items() if name not in ("owner", "format")}
        if self.owner is not None:
            fields["customer_where"] = {**self.customer_where, self.by: self.owner}
        return fields


def table_reply(view: View, table: CallList, name: str, format: str) -> Response:
    if format == "json":
        return view.reply(table.to_dict())
    with TemporaryDirectory(prefix="whyrec-table-") as folder:
        table.write(file := Path(folder, f"{name}.{format}"))
        headers = {VERSION_HEADER: view.version, "Content-Disposition": f'attachment; filename="{file.name}"'}
        return Response(file.read_bytes(), headers=headers, media_type=_MEDIA[format])
