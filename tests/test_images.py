import csv
import io
import struct
import unicodedata
import zlib

import numpy as np
import pillow_heif
import pytest
import pyvips
from PIL import Image

from artstyle.data.datasets import samples
from artstyle.data.images import read_picture
from artstyle.errors import UnreadablePicture


@pytest.fixture(scope="module")
def source():
    return np.asarray(Image.open(samples().paths[0]).convert("RGB").resize((120, 90)))


def vips(array, interpretation="srgb"):
    return pyvips.Image.new_from_array(array, interpretation=interpretation)


def saved(picture, kind, **options):
    Image.fromarray(picture).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def turned(picture, orientation, quarter_turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return saved(np.rot90(picture, quarter_turns), "JPEG", quality=98, subsampling=0, exif=exif)


def heic(picture):
    pillow_heif.from_pillow(Image.fromarray(picture)).save(file := io.BytesIO(), quality=-1, chroma=444)
    return file.getvalue()


FORMS = {
    "exif 3": lambda p: turned(p, 3, 2),
    "exif 6": lambda p: turned(p, 6, 1),
    "exif 8": lambda p: turned(p, 8, 3),
    "16-bit tiff": lambda p: vips(p.astype(np.uint16) * 257, "rgb16").tiffsave_buffer(),
    "wide gamut": lambda p: vips(p).icc_transform("p3", input_profile="srgb").pngsave_buffer(),
    "opaque alpha": lambda p: saved(np.dstack([p, np.full(p.shape[:2], 255, np.uint8)]), "PNG"),
    "two pages": lambda p: saved(p, "TIFF", save_all=True, append_images=[Image.fromarray(255 - p)]),
    "webp": lambda p: saved(p, "WEBP", lossless=True),
    "avif": lambda p: saved(p, "AVIF", quality=100, subsampling="4:4:4"),
    "heic": heic,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_picture(form, source, tmp_path):
    (path := tmp_path / "Dürer [1].jpg").write_bytes(FORMS[form](source))
    assert np.abs(read_picture(path).astype(int) - source).mean() < 1.5
    assert np.array_equal(read_picture(path), read_picture(path.read_bytes()))


def test_16_bit_grey_is_scaled_and_not_clipped(source):
    grey = source[..., 1]
    picture = read_picture(vips(grey.astype(np.uint16) * 257, "grey16").pngsave_buffer())
    assert np.abs(picture.astype(int) - grey[..., None]).max() <= 1


def test_transparent_pixels_become_white():
    hidden_magenta = np.full((8, 8, 4), (255, 0, 255, 0), np.uint8)
    assert (read_picture(saved(hidden_magenta, "PNG")) == 255).all()


@pytest.mark.parametrize("form", FORMS)
def test_half_a_file_is_refused_by_name(form, source, tmp_path):
    whole = FORMS[form](source)
    (path := tmp_path / "half.jpg").write_bytes(whole[: len(whole) // 3])
    with pytest.raises(UnreadablePicture, match=r"half\.jpg"):
        read_picture(path, 48, square=True)


def test_a_picture_past_the_pixel_limit_is_refused_from_its_header(source):
    png = bytearray(saved(source, "PNG"))
    png[16:24] = struct.pack(">II", 40_000, 40_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(UnreadablePicture, match="past the limit"):
        read_picture(bytes(png))


def test_a_changed_file_is_read_anew(source, tmp_path):
    for picture in (source, 255 - source):
        (path := tmp_path / "a.png").write_bytes(saved(picture, "PNG"))
        assert np.array_equal(read_picture(path), picture)


def test_files_as_people_save_them(outside):
    folder = outside("ARTSTYLE_TEST_PICTURES")
    files = {unicodedata.normalize("NFC", path.name): path for path in folder.iterdir()}
    colour = read_picture(folder / "source.png", 64, square=True).astype(float)
    wanted = {"same": colour, "same-grey": (colour @ [0.299, 0.587, 0.114])[..., None]}
    for row in csv.DictReader((folder / "expected.csv").read_text("utf-8").splitlines()):
        path = files.get(unicodedata.normalize("NFC", row["file"]))
        if row["expect"] == "unreadable":
            with pytest.raises(UnreadablePicture):
                read_picture(path, 64, square=True)
        elif row["expect"] in wanted:
            assert np.abs(read_picture(path, 64, square=True) - wanted[row["expect"]]).mean() < 3, row
