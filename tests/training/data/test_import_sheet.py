import pytest
from tests.training.data.recordings import lay_out

from livegate_training.errors import DataError

CLEAN = "path,label,person,split,attack\nx/1.jpg,live,007,train,\nx/2.jpg,spoof,zoë,dev,print\n"
EXPECTED = {"x/1.jpg": ("live", "007", "train", None), "x/2.jpg": ("spoof", "zoë", "dev", "print")}


@pytest.fixture
def sheet(root, imported):
    def read(content, *options):
        lay_out(root, {"x/1.jpg": None, "x/2.jpg": None, "labels.csv": content})
        found = imported(*options, source=root / "labels.csv")
        return {path: (one.label, one.group, one.split, one.attack) for path, one in found.items()}

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        'Our "recordings", May,,,\n,,,,\n' + CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace(",", " , ").replace("/", "\\"),
        CLEAN.replace("\n", ",,\n").replace("x/1.jpg", '"./x/1.jpg"'),
        CLEAN.upper().replace("X/", "x/").replace("JPG", "jpg").replace("LIVE", "Real"),
        CLEAN.replace(
            "path,label,person,split,attack", "File name,Class,Subject ID,Set,Attack type"
        ),
        CLEAN.replace("train,", "train").replace("spoof", "print").replace("dev,print", "val,N/A"),
        CLEAN + CLEAN,
    ],
)
def test_a_sheet_as_people_save_it_reads_like_the_clean_one(sheet, content):
    assert sheet(content) == EXPECTED


def test_codes_are_read_once_the_live_one_is_named(sheet):
    coded = CLEAN.replace("live", "0").replace("spoof", "1")
    with pytest.raises(DataError, match=r"line 2: label is '0'.*--live-label"):
        sheet(coded)
    with pytest.raises(DataError, match="line 4: label is '2'"):
        sheet(coded + "x/3.jpg,2,cy,dev,\n", "--live-label", "0")
    assert sheet(coded, "--live-label", "0") == EXPECTED


def test_further_columns_are_kept_or_named_as_unused(root, imported):
    text = "path,label,Camera,Gender,terms,notes\n1.jpg,live,door,Female,ours,hi\nno.jpg,live"
    lay_out(root, {"x/1.jpg": None, "l.csv": text})
    [one] = imported("--root", root / "x", "--split", "dev", source=root / "l.csv").values()
    assert (one.source, one.demographic, one.terms) == ("door", {"gender": "female"}, "ours")
    assert "not used: notes" in imported.output
    assert "no.jpg: there is no such file" in imported.output


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("", "no header"),
        (CLEAN.split("\n", 1)[1], "no header"),
        ("path,label\n", "no rows"),
        ("image,video,label\n", "'image' and 'video' could each be the path"),
        ("Title\n\n" + CLEAN.replace("spoof", "maybe"), "line 5: label is 'maybe'"),
        (CLEAN.replace("dev", "holdout"), "line 3: split is 'holdout'"),
        (CLEAN.replace("zoë", ""), "line 3: person is empty"),
        (CLEAN.replace("zoë", "Lee, Zoë"), "line 3: more cells"),
        (CLEAN.replace("007", '"007'), "line 2: check the quotation marks"),
        (CLEAN.replace("spoof", "live"), "line 3: label is live, but attack"),
        (CLEAN.replace("zoë", "007"), "'007' is in both train"),
        (CLEAN + "x/1.jpg,spoof,007,train,\n", "listed twice"),
    ],
)
def test_a_sheet_that_cannot_be_trusted_names_the_cause(sheet, content, message):
    with pytest.raises(DataError, match=message):
        sheet(content)
