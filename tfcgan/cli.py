"""The command line: each verb calls the package's function of the same name."""

import argparse
import dataclasses
import json
import logging
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import tfcgan
from tfcgan.errors import TfcganError
from tfcgan.files import is_url
from tfcgan.settings import METHODS, PRESETS, SETUPS, Settings


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = vars(_parser().parse_args(argv))
        verb = arguments.pop("verb")
        if verb == "train":
            arguments["settings"] = _take_settings(arguments)
        model = arguments.get("model") or arguments.get("run") or ""
        if not (is_url(model) or "upstream" in arguments):
            _load_tensorflow_quietly()
        log = logging.getLogger("tfcgan")
        log.handlers, log.propagate = [logging.StreamHandler(sys.stdout)], False
        log.setLevel(logging.INFO)
        getattr(tfcgan, verb)(**arguments)
    except (TfcganError, OSError) as error:
        print("tfcgan: error:", *str(error).split(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("tfcgan: interrupted", file=sys.stderr)
        return 130
    return 0


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # A flag that is left out stays out, so defaults are written once: in the functions.
        super().__init__(**options, argument_default=argparse.SUPPRESS, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise TfcganError(message)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="tfcgan", description=tfcgan.__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)

    add = verbs.add_parser("train", help="train a model, or resume its run").add_argument
    add("--method", required=True, choices=METHODS)
    _add_data_flags(add, required=False)
    add("--labels-only", action="store_true", help="write labels.csv, and train no generator")
    add("--out", metavar="RUN", help="the run folder (default: under runs/, named by the flags)")
    add("--preset", choices=PRESETS, help="our recipe (the default) or the published one")
    add("--steps", type=int, metavar="N", help="discriminator updates; phases scale with it")
    add("--noise", type=float, metavar="R", help="experiment: redraw this share of the labels")
    add("--noise-entropy", type=float, metavar="H", help="entropy of the redrawn labels, in nats")
    add("--shots", type=int, metavar="K", help="experiment: keep this many labels of each class")
    add("--labelled", type=float, metavar="FRACTION", help="experiment: hide all other labels")
    add("--attributes", type=_names, metavar="A,B,...", help="the attributes or columns to learn")
    add("--exclusive", type=_names, action="append", metavar="A,B,...", help="at most one holds")
    add("--setup", choices=SETUPS, help="one of the MatchGAN paper's comparisons")
    add("--recipe", type=_change, action="append", metavar="KEY=VALUE", help="change the preset")

    add = verbs.add_parser("suggest", help="pick the images most worth labelling").add_argument
    _add_data_flags(add, required=True)
    add("--out", metavar="FOLDER", help="for the sheet and the table (default: suggested)")
    add("--count", type=int, metavar="N", help="default: 30")

    add = verbs.add_parser("edit", help="change the attributes of photos").add_argument
    add("model", metavar="RUN_OR_MODEL", help="a run, an export, or a served model's URL")
    add("images", nargs="+", metavar="IMAGE", help="a photo, or a folder of them")
    add("--set", dest="edits", metavar="A=1,B=0", help="what to change; a fraction goes part way")
    add("--out", metavar="PATH", help="a folder (default: edited), or a .png for a single photo")
    add("--sheet", metavar="FILE.png", help="write one picture with each attribute's edit")
    add("--whole", action="store_true", help="the photos are framed already: look for no face")

    add = verbs.add_parser("sample", help="draw images of chosen classes").add_argument
    add("run", metavar="RUN_OR_MODEL", help="a run, an export, or a served model's URL")
    add("--out", metavar="PATH", help="a .png grid (default: samples.png), or a folder of files")
    add("--classes", type=_names, metavar="A,B,...", help="default: all")
    add("--count", type=int, metavar="N", help="images of each class (default: 10)")
    add("--seed", type=int, metavar="N", help="the first image's seed (default: 0)")

    add = verbs.add_parser("evaluate", help="add FID and other figures to a run").add_argument
    add("run", metavar="RUN")
    add("--samples", type=int, metavar="N", help="default: 2000")
    add("--data", metavar="SOURCE", help="where the run's data is now")
    add("--labels", metavar="FILE", help="where its table is now")
    add("--backbone", metavar="NAME", help="the ResNet that compares images, or its folder")
    add("--inception", metavar="FILE.pb", help="the canonical Inception graph, for FID and IS")
    add("--lpips", metavar="FILE.pth", help="the lpips package's vgg.pth, for canonical LPIPS")

    add = verbs.add_parser("sweep", help="run a grid of settings, or resume it").add_argument
    add("file", metavar="FILE.toml")
    add("--out", metavar="FOLDER", help="default: under runs/, named by the file")
    add("--data", metavar="SOURCE", help="in place of the file's")
    add("--steps", type=int, metavar="N", help="in place of the file's")
    add("--only", metavar="PATTERN", help="train just the runs so named, such as '*seed0'")

    add = verbs.add_parser("export", help="write a SavedModel for TF Serving").add_argument
    add("run", metavar="RUN")
    add("--out", required=True, metavar="MODEL_DIR", help="gets the next numbered version")

    add = verbs.add_parser("serve", help="serve a model over REST, with a web page").add_argument
    add("model", nargs="?", metavar="MODEL_DIR", help="a folder of exported versions, or a run")
    add("--name", help="the model's name in its URL (default: the folder's)")
    add("--port", type=int, help="default: 8501")
    add("--host", help="the address to listen on (default: 127.0.0.1, this machine only)")
    add("--upstream", metavar="URL", help="front a model server that runs elsewhere")
    return parser


def _add_data_flags(add: Callable[..., object], required: bool) -> None:
    add("--data", required=required, metavar="SOURCE", help="a folder, .npz file or TFDS name")
    add("--labels", metavar="FILE", help="a CSV or xlsx table of file names and their labels")
    add("--image-size", type=int, metavar="PX", help="the side that images are brought to")
    add("--backbone", metavar="NAME", help="a pretrained model on the hub, its folder, or 'none'")
    add("--seed", type=int, metavar="N", help="default: 0")


def _change(text: str) -> tuple[str, Any]:
    key, _, value = text.partition("=")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _take_settings(arguments: dict[str, Any]) -> Settings:
    names = [field.name for field in dataclasses.fields(Settings)]
    return Settings(**{name: arguments.pop(name) for name in names if name in arguments})


def _load_tensorflow_quietly() -> None:
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "3":  # the user wants to see more
        return
    # Its first lines come from C++, before that level is read.
    stderr = os.dup(2)
    with open(os.devnull, "w") as sink:  # noqa: PTH123
        os.dup2(sink.fileno(), 2)
        try:
            import tensorflow as tf

            tf.config.list_physical_devices()
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
    for name in "tensorflow", "absl":
        logging.getLogger(name).setLevel(logging.ERROR)
