"""Latency and endurance of `tfcgan serve`, over loopback, with a face editor.

    python benchmarks/serving.py RUN CELEBA_FOLDER

The clients share the server's cores. The large photos are test faces pasted into a scene.
"""

import argparse
import base64
import http.client
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from common import print_row
from PIL import Image
from skimage import data

import tfcgan
from tfcgan import pictures
from tfcgan.errors import NoFaceError

TFCGAN = sys.executable, "-m", "tfcgan"
EDIT, PATH = "Blond_Hair=1", "/v1/models/faces"
REQUESTS, CLIENTS, SCENES = 10_000, 16, 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("celeba", type=Path)
    arguments = parser.parse_args()
    faces = sorted((arguments.celeba / "img_align_celeba").iterdir())[-500:]
    with tempfile.TemporaryDirectory() as scratch:
        models = Path(scratch) / "faces"
        subprocess.run([*TFCGAN, "export", arguments.run, "--out", models], check=True)
        with server(models) as (pid, port):
            print_row(["Work", "Median", "95th percentile"])
            print_row(["---"] * 3)
            latency(port, faces, Path(scratch))
            finding(tfcgan.Client(f"http://127.0.0.1:{port}{PATH}"), faces[:SCENES])
            endurance(pid, port, faces, models)


@contextmanager
def server(models: Path) -> Iterator[tuple[int, int]]:
    words = [*TFCGAN, "serve", str(models), "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"REST: .*:(\d+)/", line) for line in process.stdout or ())
            yield process.pid, int(next(filter(None, found))[1])
        finally:
            process.terminate()


def latency(port: int, faces: list[Path], scratch: Path) -> None:
    url, connection = f"http://127.0.0.1:{port}{PATH}", connect(port)
    client, bodies = tfcgan.Client(url), [request(face.read_bytes()) for face in faces]
    photos = []
    for index, face in enumerate(faces[:8]):
        scene(face, (4000, 3000), index).save(photo := scratch / f"{index}.jpg", quality=92)
        with suppress(NoFaceError):  # `finding` counts these
            client.open(photo)
            photos.append(photo)

    def command(photo: Path) -> None:
        words = "edit", url, photo, "--set", EDIT, "--out", scratch / "edited"
        subprocess.run([*TFCGAN, *words], check=True, capture_output=True)

    timed("An aligned face, over REST", lambda body: post(connection, body), bodies)
    timed("The same, by `Client.edit`", lambda face: client.edit(face, EDIT), faces)
    timed("12 megapixels, by `Client.edit`", lambda photo: client.edit(photo, EDIT), photos)
    timed("12 megapixels, the whole `tfcgan edit URL` command", command, photos)
    large, connection = [request(photo.read_bytes()) for photo in photos], connect(port)
    timed("12 megapixels, sent whole over REST", lambda body: post(connection, body), large)


def finding(client: tfcgan.Client, faces: list[Path]) -> None:
    """A face that is aligned well gets the verdicts that its original gets."""
    same = []
    for index, face in enumerate(faces):
        try:
            found = client.classify(pictures.png(scene(face, (1200, 900), index)))
        except NoFaceError:
            continue
        aligned = client.classify(face)
        same.append([(found[name] > 0.5) == (aligned[name] > 0.5) for name in found])
    print(f"Faces found: {len(same)} of {len(faces)}; verdicts as if aligned: {np.mean(same):.1%}")


def endurance(pid: int, port: int, faces: list[Path], models: Path) -> None:
    good, face = [request(each.read_bytes()) for each in faces], faces[0].read_bytes()
    bad = [b"{", request(b"junk"), request(face[:900]), request(face, "Hat=1"), request(face, "=")]
    memory = {}

    def client(first: int) -> Counter[tuple[str, int]]:
        connection, answers = connect(port), Counter[tuple[str, int]]()
        for index in range(first, REQUESTS, CLIENTS):
            if index == REQUESTS // 2:
                shutil.copytree(models / "1", models / "draft").rename(models / "2")
            if index % 1_000 == 999:
                status = Path(f"/proc/{pid}/status").read_text()
                memory[index] = int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) // 1_000
            kind, bodies = ("good", good) if index % 10 else ("bad", bad)
            answers[kind, post(connection, bodies[index // 10 % len(bodies)])] += 1
        return answers

    started = time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        answers = sum(pool.map(client, range(CLIENTS)), Counter())
    print(f"{REQUESTS / (time.monotonic() - started):.0f} requests a second: {dict(answers)}")
    print("MB after each thousand:", *(memory[index] for index in sorted(memory)))
    (connection := connect(port)).request("GET", PATH)
    states = json.load(connection.getresponse())["model_version_status"]
    print("Versions:", {each["version"]: each["state"] for each in states})


def scene(face: Path, size: tuple[int, int], seed: int) -> Image.Image:
    """The face at 20 to 60% of the height, anywhere, and tilted by up to 20 degrees."""
    rng = np.random.default_rng(seed)
    portrait = Image.open(face).convert("RGBA")
    zoom = rng.uniform(0.2, 0.6) * size[1] / portrait.height
    portrait = portrait.resize((round(zoom * portrait.width), round(zoom * portrait.height)))
    portrait = portrait.rotate(rng.uniform(-20, 20), Image.Resampling.BICUBIC, expand=True)
    photo = Image.fromarray(data.coffee()).resize(size)
    photo.paste(portrait, tuple(rng.integers(np.subtract(size, portrait.size)).tolist()), portrait)
    # A sensor's noise makes the files as costly to encode as real ones.
    noisy = np.asarray(photo) + rng.integers(-3, 4, (*size[::-1], 3), np.int16)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def request(file: bytes, edits: str = EDIT) -> bytes:
    row = {"image_bytes": {"b64": base64.b64encode(file).decode()}, "edits": edits}
    return json.dumps({"instances": [row]}).encode()


def connect(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", port)


def post(connection: http.client.HTTPConnection, body: bytes) -> int:
    connection.request("POST", f"{PATH}:predict", body)
    response = connection.getresponse()
    response.read()
    return response.status


def timed(title: str, work: Callable[..., object], inputs: Iterable[object]) -> None:
    times = []
    for each in inputs:
        started = time.perf_counter()
        work(each)
        times.append(time.perf_counter() - started)
    print_row([title, *(f"{1e3 * seconds:,.1f} ms" for seconds in np.percentile(times, [50, 95]))])


if __name__ == "__main__":
    main()
