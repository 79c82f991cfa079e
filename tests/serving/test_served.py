"""Exports behind each kind of server. One file, so that one worker trains and exports them."""

import base64
import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import keras
import numpy as np
import pytest
import requests
import uvicorn
from playwright.sync_api import expect, sync_playwright
from support import BAR, BLUE, ROOT, command, decode, encode, read_json, redness
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import tfcgan
from tfcgan import Client, TfcganError
from tfcgan.runs.endpoints import Endpoints
from tfcgan.serving import app, builtin
from tfcgan.serving.client import Served, over_http
from tfcgan.serving.official import OfficialServer
from tfcgan.serving.rest import RestApi
from tfcgan.serving.saved import read_warmup

HERE = Path(__file__).parent
REAL_SERVER = shutil.which("tensorflow_model_server")
needs_real_server = pytest.mark.skipif(not REAL_SERVER, reason="no tensorflow_model_server")
PHOTO = encode(BAR * BLUE)
LARGE = encode((BAR * BLUE).repeat(5, axis=0).repeat(6, axis=1), "JPEG")


def b64(content):
    return {"b64": base64.b64encode(content).decode()}


def edit_request(file=PHOTO, edits="Red=1"):
    return {"instances": [{"image_bytes": b64(file), "edits": edits}]}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def hosting(transport, name="m"):
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app.create_app(transport, name), log_level="error"))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def editing(exported):
    backend = builtin.BuiltinServer(exported.parent, "m")
    with closing(backend), hosting(RestApi(backend)) as address:
        yield address


@pytest.fixture(scope="module")
def sampling(exported_run):
    backend = builtin.BuiltinServer(exported_run.parent, "m")
    with closing(backend), hosting(RestApi(backend)) as address:
        yield address


@pytest.fixture(
    scope="module",
    params=["builtin", "upstream", "stand-in", pytest.param("real", marks=needs_real_server)],
)
def url(request, editing, exported, tmp_path_factory):
    if request.param == "builtin":
        yield f"{editing}/v1/models/m"
    elif request.param == "upstream":
        with hosting(over_http(editing)) as address:
            yield f"{address}/v1/models/m"
    else:
        program = tmp_path_factory.mktemp("bin") / "server"
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{HERE}/stand_in.py" "$@"\n')
        program.chmod(0o700)
        program = REAL_SERVER if request.param == "real" else program
        backend = OfficialServer(program, exported.parent, "m")
        with closing(backend), hosting(RestApi(backend)) as address:
            yield f"{address}/v1/models/m"


def test_exports_answer_a_stranger_as_their_runs_do(run, exported_run, editor, exported):
    classify = "classify", {"image_bytes": [PHOTO, LARGE]}
    cases = [
        (run, exported_run, [("generate", {"label": ["2", "0"], "seed": [5, 6]}), classify]),
        (editor, exported, [("edit", {**classify[1], "edits": ["Red=0.5", "Red=1"]}), classify]),
    ]
    done = subprocess.run(
        [sys.executable, HERE / "stranger.py"],
        input=pickle.dumps([(str(export), asked) for _, export, asked in cases]),
        capture_output=True,
        check=True,
    )
    answers = iter(pickle.loads(done.stdout))
    for trained, _, asked in cases:
        endpoints = Endpoints(trained)
        for signature, inputs in asked:
            found, wanted = next(answers), endpoints.predict(signature, **inputs)
            assert {len(rows) for rows in found.values()} == {2}  # as batching needs
            if signature == "classify":
                np.testing.assert_array_equal(found["names"], wanted["names"])
                np.testing.assert_allclose(
                    found["probabilities"], wanted["probabilities"], atol=1e-4
                )
            else:
                for a, b in zip(found["image_bytes"], wanted["image_bytes"], strict=True):
                    np.testing.assert_allclose(decode(a).astype(int), decode(b), atol=1)


@pytest.mark.parametrize("which", ["exported", "exported_run"])
def test_an_export_is_plain_and_complete(which, request):
    folder = request.getfixturevalue(which)
    content = (folder / "saved_model.pb").read_bytes()
    graph = SavedModel.FromString(content).meta_graphs[0]
    nodes = [node for function in graph.graph_def.library.function for node in function.node_def]
    operations = {node.op for node in nodes}
    assert "Conv2D" in operations
    assert not [op for op in operations if "PyFunc" in op or op.startswith(("Xla", "_"))]
    assert b"_XlaMustCompile\x12\x02(\x01" not in content
    assert not [node for node in nodes if "T" in node.attr and node.attr["T"].type in (14, 19)]

    warmed = dict(read_warmup(folder))
    assert {*warmed, "serving_default", "__saved_model_init_op"} == set(graph.signature_def)
    assert read_json(folder / "assets.extra/tfcgan.json")["recipe"]["steps"] in (60, 120)
    generator = keras.saving.load_model(folder / "assets.extra/generator.keras")
    assert generator.output_shape[1:3] == (16, 16)


def test_status_and_metadata(url):
    available = {"version": "1", "state": "AVAILABLE"}
    status = {"error_code": "OK", "error_message": ""}
    for path in "", "/versions/1":
        assert requests.get(url + path).json() == {
            "model_version_status": [{**available, "status": status}]
        }
    answer = requests.get(f"{url}/metadata").json()
    assert answer["model_spec"] == {"name": "m", "signature_name": "", "version": "1"}
    edits = answer["metadata"]["signature_def"]["signature_def"]["edit"]["inputs"]["edits"]
    assert edits["dtype"] == "DT_STRING"
    assert edits["tensor_shape"]["dim"] == [{"size": "-1", "name": ""}]


def check_predictions(url):
    def post(body):
        return requests.post(f"{url}:predict", json=body).json()

    [row] = post(edit_request())["predictions"]
    assert redness(decode(base64.b64decode(row["b64"]))) > 0
    columns = {"image_bytes": [b64(PHOTO)], "edits": [b64(b"Red=1")], "ignored": 1}
    assert post({"inputs": columns}) == {"outputs": [row]}
    rows = post({"signature_name": "classify", "instances": [b64(PHOTO)] * 2})["predictions"]
    assert [each["names"] for each in rows] == [["Red"]] * 2
    outputs = post({"signature_name": "classify", "inputs": [b64(PHOTO)]})["outputs"]
    assert outputs["probabilities"][0] == pytest.approx(rows[0]["probabilities"], abs=1e-4)


def test_rows_and_columns(url):
    check_predictions(url)


@needs_real_server
@pytest.mark.parametrize("batching", [False, True])
def test_the_real_servers_own_rest_api(exported, batching):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = [f"--rest_api_port={port}", "--model_name=m", f"--model_base_path={exported.parent}"]
    if batching:
        flags += ["--enable_batching", f"--batching_parameters_file={ROOT}/serving/batching.config"]
    with subprocess.Popen([REAL_SERVER, *flags]) as server:
        try:
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            check_predictions(f"http://127.0.0.1:{port}/v1/models/m")
        finally:
            server.terminate()


def test_bad_requests_name_their_cause(url):
    huge = PHOTO[:16] + (9_000).to_bytes(4, "big") * 2
    for body, cause in (
        (b"{", "JSON Parse error"),
        (b"[" * 100_000, "JSON Parse error"),
        (b"[]", "not a JSON object"),
        (b"[" + b"0," * 1_000_001 + b"0]", "1,000,000 values"),
        ({}, "exactly one of"),
        ({"instances": [], "inputs": {}}, "exactly one of"),
        ({"instances": []}, "must be a list"),
        ({"instances": ["a"]}, "edits, image_bytes"),
        ({"instances": [{"edits": ""}]}, "edits, image_bytes"),
        ({"inputs": {"edits": [""]}}, "Missing named input: image_bytes"),
        ({"inputs": {"edits": ["", ""], "image_bytes": [b64(PHOTO)]}}, "same number of rows"),
        ({"inputs": {"edits": [""], "image_bytes": [{"b64": "#"}]}}, "base64"),
        ({"instances": edit_request()["instances"] * 257}, "the limit is 256"),
        ({"signature_name": "__saved_model_init_op", "inputs": {}}, "known: classify"),
        (edit_request(edits=1), "type string"),
        (edit_request(edits="\ud800"), "'edits'"),
        (edit_request(edits="Grün=1"), "unknown attribute 'Grün'; known: Red"),
        (edit_request(edits="Red=2"), "malformed edit 'Red=2'"),
        (edit_request(edits="," * 100_001), "bytes long"),
        (edit_request(b"junk"), "not a JPEG"),
        (edit_request(PHOTO[:60]), "damaged image"),
        (edit_request(huge), "50 megapixels"),
    ):
        content = body if isinstance(body, bytes) else json.dumps(body)
        response = requests.post(f"{url}:predict", data=content)
        assert (response.status_code, list(response.json())) == (400, ["error"])
        assert cause in response.json()["error"]
        assert "{{" not in response.text


def test_what_is_not_there(url):
    for path in "x", "/versions/7", "/versions/7/metadata":
        assert requests.get(url + path).status_code == 404
    assert requests.post(f"{url}x:predict", json=edit_request()).status_code == 404
    assert requests.post(url, json=edit_request()).status_code == 400


def test_a_large_body_is_refused_with_or_without_its_length(editing, monkeypatch):
    monkeypatch.setattr(app, "MAX_BODY", 1_000)
    for body in b" " * 1_001, iter([b" " * 600] * 2):
        assert requests.post(f"{editing}/v1/models/m:predict", data=body).status_code == 413
    monkeypatch.setattr(app, "MAX_WAITING", 0)
    assert requests.get(f"{editing}/v1/models/m").status_code == 429


def test_a_seed_is_a_whole_number(sampling):
    for seed, status in (2**63 - 1, 200), (2**63, 400), (1.0, 400), (True, 400), ("1", 400):
        body = {"instances": [{"label": "1", "seed": seed}]}
        assert requests.post(f"{sampling}/v1/models/m:predict", json=body).status_code == status


def test_versions_change_under_load_and_a_broken_one_is_passed_over(
    exported_run, tmp_path, monkeypatch
):
    monkeypatch.setattr(builtin, "POLL_SECONDS", 0.05)
    shutil.copytree(exported_run, tmp_path / "1")
    with closing(builtin.BuiltinServer(tmp_path, "m")) as backend, ThreadPoolExecutor(2) as pool:
        api, done = RestApi(backend), threading.Event()

        def states():
            found = json.loads(api("GET", "/v1/models/m", b"")[1])["model_version_status"]
            return [each["state"] for each in found]

        def keep_asking():
            answers = set()
            while not done.wait(0.02):
                answers.add(Served(api, "m").generate("1", [3])[0].tobytes())
            return answers

        clients = [pool.submit(keep_asking) for _ in range(2)]
        try:
            (tmp_path / "2").mkdir()
            wait_until(lambda: states() == ["END", "AVAILABLE"])
            shutil.copytree(exported_run, tmp_path / "2", dirs_exist_ok=True)
            wait_until(lambda: states() == ["AVAILABLE", "END"])
        finally:
            done.set()
        assert len(clients[0].result() | clients[1].result()) == 1
        assert api("GET", "/v1/models/m/versions/1/metadata", b"")[0] == 404


def test_the_client_and_the_verbs_take_a_url(editing, sampling, run, tmp_path):
    client = Client(f"{editing}/v1/models/m")
    assert client.describe().names == ["Red"]
    assert client.classify(PHOTO)["Red"] < 0.5
    assert redness(client.edit(PHOTO, {"Red": 1})) > 0
    with pytest.raises(TfcganError, match=r"^unknown attribute 'Tall'; known: Red$"):
        client.edit(PHOTO, "Tall=1")
    with pytest.raises(TfcganError, match="looks like http"):
        Client(editing)

    there = tfcgan.sample(f"{sampling}/v1/models/m", tmp_path / "there.png", count=2)[0]
    here = tfcgan.sample(run, tmp_path / "here.png", count=2)[0]
    np.testing.assert_allclose(decode(there.read_bytes()) * 1.0, decode(here.read_bytes()), atol=1)

    (tmp_path / "a.png").write_bytes(PHOTO)
    words = "edit", f"{editing}/v1/models/m", tmp_path / "a.png", "--set", "Red=1"
    done = command("-X", "importtime", "-m", "tfcgan", *words, "--out", tmp_path / "b.png")
    assert redness(decode((tmp_path / "b.png").read_bytes())) > 0
    assert "tensorflow" not in done.stderr


def test_the_command_serves_a_run_on_loopback_and_cleans_up(run, tmp_path):
    words = sys.executable, "-m", "tfcgan", "serve", run, "--name", "bars", "--port", "0"
    environment = {**os.environ, "TMPDIR": str(tmp_path), "PATH": ""}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            said = [next(server.stdout) for _ in range(4)]
            assert "built-in server" in said[1]
            assert said[3].startswith("REST: http://127.0.0.1:")
            assert Client(said[3].split()[1]).generate("1", [0])[0].size == (16, 16)
        finally:
            server.terminate()
    assert server.returncode == 0
    assert not list(tmp_path.rglob("saved_model.pb"))


def test_serve_refuses_by_name(exported, editing, tmp_path):
    for arguments, cause in (
        ({}, "either a MODEL_DIR or --upstream"),
        ({"model": tmp_path}, "no exported version"),
        ({"model": exported}, "is one version"),
        ({"model": exported.parent, "name": "a/b"}, "--name takes"),
        ({"model": exported.parent, "port": int(editing.split(":")[2])}, "already in use"),
    ):
        with pytest.raises(TfcganError, match=cause):
            tfcgan.serve(**{"port": 0, **arguments})


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium")
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=program)


def test_the_page_edits_and_downloads(browser, editing):
    page, fetched = browser.new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(editing)
    expect(page.locator("#editor")).to_be_visible()
    page.set_input_files("#file", {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"junk"})
    expect(page.get_by_role("alert")).to_contain_text("cannot read the photo")
    page.set_input_files("#file", {"name": "b.jpg", "mimeType": "image/jpeg", "buffer": LARGE})
    page.get_by_role("slider", name="Red").fill("1")
    expect(page.locator("#edits")).to_have_text("Red=1")
    before, after = (decode(page.locator(id).screenshot()) for id in ("#before", "#after"))
    assert redness(after) > redness(before) + 5
    with page.expect_download() as download:
        page.click("#download")
    assert decode(Path(download.value.path()).read_bytes()).shape == (80, 96, 3)
    assert all(each.startswith((editing, "blob:", "data:")) for each in fetched)


def test_the_page_draws_samples_and_shows_names_as_text(browser, sampling):
    name, send = '<img src=x onerror="alert(1)">', over_http(sampling)
    plain, marked = json.dumps("2"), json.dumps(name)

    def renaming(method, path, body):
        status, content = send(method, path, body.replace(marked.encode(), plain.encode()))
        old, new = (json.dumps(text)[1:-1].encode() for text in (plain, marked))
        return status, content.replace(old, new)

    with hosting(renaming) as address:
        page = browser.new_page()
        page.goto(address)
        expect(page.locator("h2")).to_have_text(["0", "1", name])
        expect(page.locator("#sampler img")).to_have_count(30)
        page.close()
