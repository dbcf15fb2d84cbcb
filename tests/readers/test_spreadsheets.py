import io
from datetime import datetime

import openpyxl

from tests.readers.helpers import column, read, refusal, texts

FIELDS = ["dialogue=ticket", "role=side", "time=sent", "text=body"]
HEADER = ["Ticket", "Side", "Sent", "Body"]


def as_xlsx(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def test_each_sheet_with_the_columns_is_read_like_a_csv(write):
    march = [["Export"], [], HEADER, [7, "admin", datetime(2026, 3, 4, 10), "Sorry,\nlate"]]
    april = [HEADER, [7.0, "Kunde", datetime(2026, 3, 4, 9), 404]]
    path = write("a.xlsx", as_xlsx(notes=[["Ask Ann"]], march=march, april=april))
    dialogues, report = read(path, field=FIELDS, role="kunde=user")
    assert [each.texts for each in dialogues] == [["404", "Sorry,\nlate"]]
    assert (column(dialogues, "role"), column(dialogues, "record")) == (
        [["user", "assistant"]],
        [[2, 4]],
    )
    assert report.left_out == {"sheets without the columns": 1, "lines above a header": 1}


def test_a_rounded_id_an_unknown_layout_and_a_torn_file_are_named(write):
    content = as_xlsx(one=[HEADER, [1.2345678901234567e18, "admin", None, "hi"]])
    assert "row 2: ticket 1.23456789012346e+18 has been rounded" in refusal(
        write("a.xlsx", content), field=FIELDS
    )
    assert "--field dialogue=Ticket" in refusal(write("a.xlsx", content))
    assert "truncated or damaged" in refusal(write("a.xlsx", content[:-200]), field=FIELDS)


def test_the_lock_of_an_open_spreadsheet_is_passed_over(write, tmp_path):
    write("in/~$a.xlsx", "\x05owner")
    write("in/a.txt", "hi __eou__\n")
    assert texts(tmp_path / "in") == [["hi"]]
