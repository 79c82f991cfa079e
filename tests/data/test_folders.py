import numpy as np
import pytest
from PIL import Image
from support import encode, shapes

from tfcgan import TfcganError
from tfcgan.data import store
from tfcgan.data.attributes import PAPER_ATTRIBUTES, choose_attributes
from tfcgan.data.photos import open_photo
from tfcgan.data.sources import load

IMAGES, CLASSES = shapes(30)


def write(path, image=IMAGES[0], kind="PNG", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(image, kind, **options))
    return path


@pytest.fixture
def folders(tmp_path):
    for i, (image, label) in enumerate(zip(IMAGES, CLASSES, strict=True)):
        write(tmp_path / ("Train" if i < 24 else "test") / f"é {label}" / f"{i:02}.PNG", image)
    (tmp_path / "Train/é 0/._00.png").write_text("left by macOS")
    (tmp_path / "Train/notes.txt").write_text("not an image")
    return tmp_path


@pytest.mark.parametrize("memory", [2**30, 0], ids=["in memory", "on disk"])
def test_class_folders(folders, memory, monkeypatch):
    monkeypatch.setattr(store, "MAX_IN_MEMORY", memory)
    dataset = load(str(folders))
    assert (dataset.names, len(dataset.train), len(dataset.test)) == (("é 0", "é 1", "é 2"), 24, 6)
    numbers = np.array([int(id[-6:-4]) for id in dataset.train.ids])
    rows = np.array([5, 0, 23, 5])
    np.testing.assert_array_equal(dataset.train.images[rows], IMAGES[numbers[rows]])
    np.testing.assert_array_equal(dataset.train.images[20:99], IMAGES[numbers[20:]])
    np.testing.assert_array_equal(dataset.train.labels, CLASSES[numbers])


@pytest.mark.parametrize("kept", [10, 120], ids=["header", "pixels"])
def test_a_damaged_image_is_named(folders, kept):
    (folders / "Train/é 1/cut.png").write_bytes(encode(IMAGES[0])[:kept])
    with pytest.raises(TfcganError, match=r"cut\.png"):
        load(str(folders))


def test_photos_open_upright_and_in_eight_bits(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = write(tmp_path / "turned.png", np.rot90(IMAGES[0]), exif=exif)
    deep = write(tmp_path / "deep.png", IMAGES[0].astype(np.uint16) * 257)
    for path in turned, deep:
        np.testing.assert_array_equal(open_photo(path), IMAGES[0, ..., 0])
    for mode, name in ("CMYK", "a.jpg"), ("P", "b.gif"):
        Image.new("RGB", (4, 4), "red").convert(mode).save(tmp_path / name)
        np.testing.assert_allclose(
            open_photo(tmp_path / name).getpixel((0, 0)), [255, 0, 0], atol=3
        )


def test_celeba_layout(tmp_path):
    names = ["Bald", *PAPER_ATTRIBUTES]
    values = np.random.default_rng(0).choice([-1, 1], (30, 6))
    photo = np.zeros((218, 178, 3), np.uint8)
    photo[20:198] = 200
    attributes, partition = ["30", " ".join(names) + " "], []
    for i, row in enumerate(values):
        write(tmp_path / f"img_align_celeba/{i:06}.jpg", photo)
        attributes.append(f"{i:06}.jpg " + " ".join(f"{value:2}" for value in row))
        partition.append(f"{i:06}.jpg {(i >= 24) + (i >= 26)}")
    (tmp_path / "list_attr_celeba.txt").write_text("\r\n".join(attributes))
    (tmp_path / "list_eval_partition.txt").write_text("\r\n".join(partition))

    dataset = load(str(tmp_path))
    assert dataset.image_shape == (64, 64, 3)
    assert (dataset.train.images == 200).all()
    chosen = choose_attributes(dataset, None, None)
    assert (chosen.names, chosen.groups) == (PAPER_ATTRIBUTES, (PAPER_ATTRIBUTES[:3],))
    np.testing.assert_array_equal(chosen.test.labels, values[26:, 1:] > 0)
    chosen = choose_attributes(dataset, ["young", "BALD"], [["Bald", "Young"]])
    assert (chosen.names, chosen.groups) == (("Young", "Bald"), (("Bald", "Young"),))
    with pytest.raises(TfcganError, match="'Hat'; known: Bald, Black_Hair"):
        choose_attributes(dataset, ["Hat"], None)


def test_rafd_is_cropped_and_split_by_person(tmp_path):
    photo = np.zeros((1024, 681), np.uint8)
    photo[170:770, 40:640] = 200
    content = encode(photo)
    for person in range(1, 20):
        for expression in "angry", "happy":
            name = f"Rafd090_{person:02}_Caucasian_female_{expression}_frontal.jpg"
            (tmp_path / name).write_bytes(content)
    dataset = load(str(tmp_path), 16)
    assert dataset.names == ("angry", "happy")
    assert (dataset.train.images == 200).all()
    tested = {int(id.split("_")[1]) for id in dataset.test.ids}
    assert len(tested) == 2
    assert not tested & set(dataset.train.people)


@pytest.mark.parametrize("ink", [0, 255])
def test_strokes_on_a_transparent_ground_show(tmp_path, ink):
    for i, (image, label) in enumerate(zip(IMAGES, CLASSES, strict=True)):
        write(tmp_path / str(label) / f"{i:02}.png", np.dstack([np.full_like(image, ink), image]))
    train = load(str(tmp_path)).train
    strokes = IMAGES[[int(id[-6:-4]) for id in train.ids]] / 255
    np.testing.assert_allclose(train.images[:], 128 + (ink - 128) * strokes, atol=0.51)
