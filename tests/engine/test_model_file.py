import pickle

import numpy as np
import pytest
import safetensors.numpy

from stream_seg import Tuning, load_model
from stream_seg.errors import ModelError
from stream_seg.model import file
from stream_seg.model.model import About, Model
from stream_seg.presets import BUNDLED
from tests.engine.streams import events_of, newscast

LIVE = (BUNDLED / "live.model").read_bytes()


def test_a_saved_model_gives_the_same_events(model, tmp_path):
    file.save_model(model, tmp_path / "copy")
    copy, text = load_model(tmp_path / "copy"), [(newscast(),)]
    assert (copy.id, copy.about) == (model.id, model.about)
    assert events_of(copy, Tuning(), text) == events_of(model, Tuning(), text)


BAD_FILES = {
    "empty": b"",
    "cut off": LIVE[: len(LIVE) // 2],
    "one byte changed": LIVE[:-9] + bytes([LIVE[-9] ^ 1]) + LIVE[-8:],
    "pickle": pickle.dumps({"weights": [1]}),
    "foreign": safetensors.numpy.save({"weights": np.zeros(3)}),
    "later version": LIVE.replace(b'version\\":1', b'version\\":9', 1),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_bad_file_is_refused_by_name(fault, tmp_path):
    (tmp_path / "bad.model").write_bytes(BAD_FILES[fault])
    with pytest.raises(ModelError, match=r"bad\.model"):
        load_model(tmp_path / "bad.model")


def test_a_missing_file_lists_the_bundled_models():
    with pytest.raises(ModelError, match="live, neural, paper"):
        load_model("lives")


def test_every_array_is_needed_whole(live):
    arrays = live.arrays()
    for name, array in arrays.items():
        for changed in ({}, {name: array.astype(np.complex64)}, {name: array[None]}):
            others = {key: value for key, value in arrays.items() if key != name}
            with pytest.raises(ModelError):
                Model.from_arrays(others | changed, live.about)


@pytest.mark.parametrize("name", ["plan.edges", "plan.measures"])
def test_an_index_out_of_range_never_reaches_a_kernel(live, name):
    arrays = live.arrays()
    wrong = arrays[f"confirmed.{name}"].copy()
    wrong[-1, 2] = 900
    with pytest.raises(ModelError):
        Model.from_arrays(arrays | {f"confirmed.{name}": wrong}, live.about)


def test_a_failed_save_leaves_the_old_file(live, tmp_path, monkeypatch):
    def full(_):
        raise OSError("no space left")

    (tmp_path / "m").write_bytes(b"old")
    monkeypatch.setattr(file.os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        file.save_model(live, tmp_path / "m")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_delta_gives_the_new_model_and_leaves_the_old_file(live, tmp_path):
    path, changes = tmp_path / "m.model", tmp_path / "m.delta"
    file.save_model(live, path)
    before, arrays = path.read_bytes(), live.arrays()
    # One array has new values, and two have a new shape.
    hidden, output = "early.network.hidden", "early.network.output"
    changed = {hidden: arrays[hidden][:, 1:], output: arrays[output][1:]}
    changed["lexicon.traits"] = arrays["lexicon.traits"] // 2
    new = Model.from_arrays(arrays | changed, About("live", ["other data"]))
    file.save_bundled(new, path, as_delta=True)
    read = file.read_bundled(path)
    assert (read.id, read.about) == (new.id, new.about)
    assert read.id != live.id
    assert path.read_bytes() == before
    assert changes.stat().st_size < len(before) / 20
    file.save_bundled(live, path, as_delta=False)
    assert not changes.exists()
    assert file.read_bundled(path).id == live.id


def test_a_delta_for_another_file_is_refused(live, tmp_path):
    def with_less(name):
        arrays = live.arrays()
        return Model.from_arrays(arrays | {name: arrays[name] // 2}, live.about)

    path = tmp_path / "m.model"
    file.save_model(live, path)
    file.save_bundled(with_less("lexicon.traits"), path, as_delta=True)
    file.save_model(with_less("lexicon.cues"), path)
    with pytest.raises(ModelError, match="damaged"):
        file.read_bundled(path)
