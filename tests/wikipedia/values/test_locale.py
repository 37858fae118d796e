import pytest

from dumpmill.wikipedia import sites
from dumpmill.wikipedia.site import wikipedia_site
from dumpmill.wikipedia.values.locale import locale_of


def locale(code):
    return locale_of(wikipedia_site(code))


@pytest.mark.parametrize(
    ("code", "order", "date", "number"),
    [
        ("en", "mdy", "March 4, 2001", "12,345.6"),
        ("de", "dmy", "4. März 2001", "12.345,6"),
        ("ja", "ymd", "2001年3月4日", "12,345.6"),
        ("ltg", "ymd", "2001 gods marta 4", "12\xa0345,6"),
        ("cdo", None, "2001-03-04", "12345.6"),
    ],
)
def test_formats(code, order, date, number):
    found = locale(code)
    assert (found.date_order, found.format_date(2001, 3, 4), found.format_number("12345.6")) == (order, date, number)


def test_months_in_all_their_forms():
    assert [locale("ru").month(name) for name in ("март", "Марта", "мар.", "March")] == [3, 3, 3, None]
    assert locale("de").month("Jänner") == 1


def test_separators_are_never_assumed():
    assert (locale("cdo").decimal, locale("cdo").group) == (None, None)


def test_every_wiki_can_write_a_date():
    assert all("2001" in locale(code).format_date(2001, 3, day) for code in sites.codes() for day in (4, None))
