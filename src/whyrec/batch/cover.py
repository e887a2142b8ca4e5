"""A workbook's first sheet: a title, a few small tables and notes, on one printed page's width."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from whyrec.drawing import printable

if TYPE_CHECKING:
    from xlsxwriter import Workbook

NAME = "Summary"
_FIRST_WIDTH, _WIDTH, _COLUMNS, _LINE = 30, 18, 10, 15  # characters, but the last in points
_LONGEST = 400


class Section(NamedTuple):
    heading: str
    names: Sequence[str]
    rows: Sequence[Sequence[object]]  # text in the last column is a sentence, and takes the rest of the width
    total: Sequence[object] = ()


class Cover(NamedTuple):
    title: str
    subtitle: str
    sections: Sequence[Section]
    notes: Sequence[str]


def write_cover(book: "Workbook", cover: Cover) -> None:
    sheet, at = book.add_worksheet(NAME), 3
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.set_column(0, 0, _FIRST_WIDTH)
    sheet.set_column(1, _COLUMNS + 2, _WIDTH)

    def write(row: int, column: int, cell: object, wide: bool = False, **style: Any) -> None:
        if isinstance(cell, int | float):
            code = "#,##0" if isinstance(cell, int) else "#,##0.00"
            sheet.write_number(row, column, cell, book.add_format({"num_format": code, "valign": "top", **style}))
            return
        text = printable(str(cell or ""))[:_LONGEST].replace("<r>", "< r>", 1)  # XlsxWriter would take it for markup
        look = book.add_format({"num_format": "@", "valign": "top", "text_wrap": wide, **style})
        if wide:  # a spreadsheet does not fit a row's height to merged cells
            width = (_COLUMNS - column) * _WIDTH + (_FIRST_WIDTH - _WIDTH) * (not column)
            sheet.set_row(row, _LINE * (len(text) // width + 1))
            sheet.merge_range(row, column, row, _COLUMNS - 1, "", look)
        sheet.write_string(row, column, text, look)

    sheet.set_row(0, 26)
    write(0, 0, cover.title, bold=True, font_size=18)
    write(1, 0, cover.subtitle, font_color="#566270")
    for section in (section for section in cover.sections if section.rows):
        write(at, 0, section.heading, bold=True, font_size=12)
        is_text, last = [not isinstance(cell, int | float) for cell in section.rows[0]], len(section.names) - 1
        head = [name.replace("_", " ") for name in section.names]
        looks: list[tuple[Sequence[object], dict[str, Any]]] = [
            (head, {"bold": True, "bg_color": "#E7ECF2", "bottom": 1})
        ]
        looks += [(row, {}) for row in section.rows] + [(section.total, {"bold": True, "top": 1})] * bool(section.total)
        for cells, look in looks:
            at += 1
            for column, cell in enumerate(cells):
                side = {"align": "left", "indent": int(column > 0)} if is_text[column] else {"align": "right"}
                write(at, column, cell, is_text[column] and column == last, **side, **look)
        at += 2
    for number, note in enumerate(cover.notes):
        write(at + number, 0, note, True, font_color="#566270")
