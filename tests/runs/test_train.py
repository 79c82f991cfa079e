import csv
import errno
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
from filelock import FileLock
from support import last_checkpoint, read_json, shapes, write_idx_folder

import tfcgan
from tfcgan import TfcganError
from tfcgan.methods.refine import experiment
from tfcgan.methods.refine.job import RefineJob
from tfcgan.runs import checkpoints
from tfcgan.runs.folder import RunFolder


def table(run):
    with (run / "labels.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_labels_are_cleaned_and_scored(run):
    rows, truth, results = table(run), shapes(300)[1], read_json(run / "results.json")
    assert list(rows[0]) == ["image", "given", "label", "confidence"]
    assert [int(row["image"]) for row in rows] == list(range(300))
    for column, name in ("given", "label_accuracy_given"), ("label", "label_accuracy"):
        right = np.mean([int(row[column]) for row in rows] == truth)
        assert results["metrics"][name]["value"] == pytest.approx(right)
    assert results["metrics"]["label_accuracy_given"]["value"] < 0.7
    assert results["metrics"]["label_accuracy"]["value"] > 0.97
    assert {"generator_accuracy", "gan_train_gap", "label_accuracy_start"} < set(results["metrics"])
    assert results["data"]["test_images"] == 60


def test_tensorboard_gets_losses_accuracies_pictures_and_speed(run):
    records = tf.data.TFRecordDataset([str(path) for path in (run / "tensorboard").iterdir()])
    events = map(tf.compat.v1.Event.FromString, records.as_numpy_iterator())
    tags = {value.tag for event in events for value in event.summary.value}
    assert {"loss/generator", "loss/classifier", "speed/steps_per_second"} < tags
    assert {f"progress/{name}" for name in ("samples", "confusion", "label_accuracy")} < tags


def test_an_interrupted_run_resumes_to_the_same_weights(run, run_settings, tmp_path, monkeypatch):
    glance = RefineJob.glance
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            RefineJob, "glance", lambda j: signal.raise_signal(signal.SIGTERM) or glance(j)
        )
        tfcgan.train(run_settings, tmp_path)
    with pytest.raises(TfcganError, match="not finished"):
        tfcgan.export(tmp_path, tmp_path / "model")
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["step-000000025.npz"]
    (tmp_path / "checkpoints/step-000000040.npz").write_bytes(b"PK cut short")
    (tmp_path / "checkpoints/.draft-step-000000041.npz").touch()
    (tmp_path / "prepared/oracle.npz").write_bytes(b"PK cut short")
    monkeypatch.delattr("tfcgan.labels.choice.infer_start")  # it is stored

    tfcgan.train(run_settings, tmp_path)
    np.testing.assert_equal(last_checkpoint(tmp_path), last_checkpoint(run))
    assert not list(tmp_path.glob("checkpoints/.*"))
    assert table(tmp_path) == table(run)
    assert read_json(tmp_path / "results.json") == read_json(run / "results.json")


def test_hidden_labels_and_held_out_images_do_not_reach_training(tmp_path, monkeypatch):
    images, labels = shapes(100)
    monkeypatch.setattr(experiment, "add_noise", lambda *_: labels)
    monkeypatch.setattr(experiment, "choose_share", lambda *_: np.arange(10))
    monkeypatch.setattr(experiment, "SAMPLES", 100)
    other_images = np.concatenate([255 - images[:10], images[10:]])
    for name, split in ("a", (images, labels)), ("b", (other_images, np.roll(labels, 1))):
        source = write_idx_folder(tmp_path / f"data-{name}", split)
        tfcgan.train(tfcgan.Settings("refine", str(source), noise=0.5, steps=3), tmp_path / name)
    np.testing.assert_equal(last_checkpoint(tmp_path / "a"), last_checkpoint(tmp_path / "b"))
    assert len(table(tmp_path / "a")) == 100


def test_images_beyond_the_papers_cap_get_labels_too(source, tmp_path, monkeypatch):
    monkeypatch.setattr(experiment, "SAMPLES", 100)
    recipe = {"graph_start": False, "images_per_class": 30}
    tfcgan.train(tfcgan.Settings("refine", source, noise=0.5, steps=1, recipe=recipe), tmp_path)
    assert len(table(tmp_path)) == 300


def test_without_an_experiment_nothing_is_called_accuracy(source, tmp_path):
    results = tfcgan.train(tfcgan.Settings("refine", str(source), steps=1), tmp_path)
    assert list(results["metrics"]) == ["labels_changed"]
    assert results["metrics"]["labels_changed"]["value"] == 0


def test_a_finished_run_is_left_alone_even_if_its_data_moved(run, run_settings, source, tmp_path):
    moved = shutil.copytree(source, tmp_path / "moved")
    before = {path: path.stat().st_mtime_ns for path in run.rglob("*")}
    results = tfcgan.train(replace(run_settings, data=str(moved)), run)
    assert results == read_json(run / "results.json")
    assert {path: path.stat().st_mtime_ns for path in run.rglob("*")} == before


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"noise": 0.9}, r"--noise was 0\.6, now 0\.9"),
        ({"seed": 3, "steps": None}, "--seed was 0, now 3; --steps was 60, now not given"),
        ({"data": "digits"}, "--data was .*, now digits"),
    ],
)
def test_other_settings_are_refused_by_name(run, run_settings, change, named):
    with pytest.raises(TfcganError, match=named):
        tfcgan.train(replace(run_settings, **change), run)


@pytest.mark.parametrize("name", ["notes.txt", "config.json", "results.json"])
def test_a_folder_of_other_things_is_refused(run_settings, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(TfcganError, match="not a tfcgan run"):
        tfcgan.train(run_settings, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"tfcgan_format": 99}')
    with pytest.raises(TfcganError, match="newer tfcgan"):
        tfcgan.sample(tmp_path)


def test_a_second_process_is_refused(tmp_path):
    refusal = pytest.raises(TfcganError, match="another process")
    with FileLock(tmp_path / ".lock"), refusal, RunFolder(tmp_path).claim({}):
        pass


def test_a_diverged_run_stops_and_does_not_finish(source, tmp_path, monkeypatch):
    monkeypatch.setattr("tfcgan.nn.adversarial.generator_loss", lambda s: s[0] * np.nan)
    with pytest.raises(TfcganError, match="diverged"):
        tfcgan.train(tfcgan.Settings("refine", str(source), steps=3), tmp_path)
    assert not (tmp_path / "results.json").exists()


def test_a_collapsed_generator_does_not_finish(source, tmp_path, monkeypatch):
    monkeypatch.setattr("tfcgan.runs.train.SHORT", 1)
    settings = tfcgan.Settings("refine", str(source), steps=1, recipe={"spread": 0})
    with pytest.raises(TfcganError, match="collapsed"):
        tfcgan.train(settings, tmp_path)
    assert not (tmp_path / "results.json").exists()


def test_a_full_disk_leaves_the_last_checkpoint(run, tmp_path, monkeypatch):
    def fill(path, *arrays, **named):
        path.write_bytes(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    shutil.copytree(run / "checkpoints", tmp_path / "checkpoints")
    monkeypatch.setattr(np, "savez", fill)
    with pytest.raises(OSError, match="No space"):
        checkpoints.save(tmp_path, tfcgan.RefineGAN((16, 16, 1), 3), {})
    assert len(list(tmp_path.glob("*/*"))) == len(list(run.glob("checkpoints/*")))
    assert checkpoints.history(tmp_path) == checkpoints.history(run) != {}
