"""`plait.from_torch`, against eager PyTorch. `./dev test --full` installs that."""

import subprocess
import sys

import pytest

import plait

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def torch():
    import torch

    torch.manual_seed(0)
    return torch


def module_of(forward, **parts):
    import torch

    module = type("Example", (torch.nn.Module,), {"forward": forward})()
    for name, part in parts.items():
        setattr(module, name, part)
    return module.eval()


def test_structures_types_and_constants(torch, tmp_path):
    def forward(self, ids, pair, scale=1.0):
        x = self.embed(ids) * scale + pair[0]
        return {"x": x.bfloat16(), "rest": (x.argmax(1) + 2**40, torch.arange(0.0, ids.shape[0]))}

    def inputs(n):
        return {"ids": torch.randint(9, (n,)), "pair": [torch.randn(n, 4)], "scale": 2.0}

    module = module_of(forward, embed=torch.nn.Embedding(9, 4))
    compiled = plait.from_torch(module, inputs(1), shapes=("n", "n, _"), bounds={"n": (1, 50)})
    for given in map(inputs, (1, 2, 50)):
        torch.testing.assert_close(compiled(**given), module(**given))
    assert compiled.executable.signature.startswith(
        "main(ids: i64[n], pair.0: f32[n, 4]) -> (x: bf16"
    )
    ids, pair, scale = inputs(2).values()
    torch.testing.assert_close(compiled(ids, pair, scale), module(ids, pair, scale))
    for arguments, cause in [
        ((ids, pair, 3), "scale is 3, but was 2.0"),
        ((ids, pair), "scale is 1.0, but was 2.0"),
        ((ids, pair * 2, scale), "(?s)pair.1 is tensor.*but was None"),
        ((ids.to_sparse(), pair, scale), "a tensor cannot be used"),
    ]:
        with pytest.raises(plait.ArgumentError, match=cause):
            compiled(*arguments)
    with pytest.raises(plait.ArgumentError, match="allows 1..50"):
        compiled(**inputs(51))


def test_refusals(torch):
    x = torch.randn(8, 4)
    with pytest.raises(plait.ArgumentError, match="expected a torch.nn.Module"):
        plait.from_torch(torch.relu, x)
    with pytest.raises(plait.ArgumentError, match="the example input does not fit"):
        plait.from_torch(torch.nn.ReLU(), x, shapes=["n, 5"])
    with pytest.raises(plait.ArgumentError, match="the module itself fails on the examples"):
        plait.from_torch(torch.nn.Linear(5, 5), x)
    with pytest.raises(plait.CompileError, match="torch.export cannot trace"):
        plait.from_torch(module_of(lambda self, x: x if x.sum() > 0 else -x), x)
    branches = module_of(lambda self, x: x + 1 if x.shape[0] > 5 else -x)
    with pytest.raises(plait.CompileError, match="traced only for .* at {'n': 1}"):
        plait.from_torch(branches, x, shapes=["n, 4"], bounds={"n": (1, 9)})
    plait.from_torch(branches, x, shapes=["n, 4"], bounds={"n": (6, 9)})
    with pytest.raises(plait.CompileError, match="in PyTorch, beyond the tolerance of 0"):
        plait.from_torch(torch.nn.Linear(999, 99), torch.randn(9, 999), tolerance=0)


@pytest.mark.parametrize(
    "condition", [lambda n, m: n % 3 == 0, lambda n, m: n == 128, lambda n, m: n * m > 9000]
)
def test_a_branch_on_a_size_is_not_forgotten(torch, condition):
    module = module_of(lambda self, x: x + 1 if condition(*x.shape) else -x)
    bounds = {"n": (1, 512), "m": (1, 512)}
    with pytest.raises(plait.CompileError, match="traced only for sizes like"):
        plait.from_torch(module, torch.ones(5, 7), shapes=["n, m"], bounds=bounds)


def text(torch, batch, length):
    mask = torch.arange(length) < torch.randint(length // 2 + 1, length + 1, (batch, 1))
    return {"input_ids": torch.randint(999, 9999, (batch, length)), "attention_mask": mask.long()}


def images(torch, batch, side=224):
    return {"pixel_values": torch.randn(batch, 3, side, side)}


TEXT = text, ["b, t", "b, t"], {"b": (1, 8), "t": (1, 256)}, [(2, 9), (1, 1), (3, 70)]
IMAGES = images, ["b, ..."], {"b": (1, 8)}, [(2,), (1,), (3,)]
MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": ("AutoModel", *TEXT),
    "microsoft/resnet-50": ("AutoModelForImageClassification", *IMAGES),
    "google/vit-base-patch16-224": ("AutoModelForImageClassification", *IMAGES),
    "openai-community/gpt2": ("AutoModelForCausalLM", *TEXT),
}


@pytest.mark.parametrize("name", MODELS)
def test_models_from_transformers(torch, name):
    import transformers

    kind, make, shapes, bounds, sizes = MODELS[name]
    model = getattr(transformers, kind).from_pretrained(name)
    compiled = plait.from_torch(model, make(torch, *sizes[0]), shapes=shapes, bounds=bounds)
    for inputs in (make(torch, *size) for size in sizes):
        with torch.no_grad():
            got, want = compiled(**inputs), model(**inputs)
        assert type(got) is type(want) and len(got) > 0
        for key, value in got.items():
            torch.testing.assert_close(value, want[key], rtol=0, atol=1e-4 * want[key].abs().max())


def test_the_file_takes_what_the_tokenizer_gives(torch, tmp_path):
    import transformers

    name = next(iter(MODELS))
    model = transformers.AutoModel.from_pretrained(name)
    tokenize = transformers.AutoTokenizer.from_pretrained(name)
    example = tokenize(["an example", "another"], padding=True, return_tensors="pt")
    compiled = plait.from_torch(model, example, shapes=["b, t"] * 3, bounds={"t": (1, 512)})
    compiled.save(path := tmp_path / "minilm.plait")

    tokens = tokenize(["Bread keeps best in a box."], return_tensors="pt")
    lists = {key: value.tolist() for key, value in tokens.items()}
    script = f"""import plait, sys
print(plait.load(sys.argv[1]).apply(**{lists})["pooler_output"][0, 5])
assert "torch" not in sys.modules and "jax" not in sys.modules"""
    printed = subprocess.check_output([sys.executable, "-c", script, path])
    assert float(printed) == pytest.approx(model(**tokens).pooler_output[0, 5].item(), abs=1e-5)
    states, _ = plait.load(path)(**tokenize(["Bread keeps best in a box."], return_tensors="np"))
    assert states.shape == (1, 9, 384)


def test_verify_compares_with_the_module_over_the_range(torch):
    module = torch.nn.Linear(4, 3)
    bounds = {"n": (1, 8, 300)}
    function = plait.from_torch(module, torch.randn(2, 4), shapes=["n, 4"], bounds=bounds)
    report = plait.verify(function, trials=3)
    assert report.count("agrees with PyTorch") == 6 and "n=300: " in report
    module.bias.data += 1
    with pytest.raises(plait.VerificationError, match="at n=1: result 0 .* in PyTorch"):
        plait.verify(function, torch.randn(5, 4))


def test_pending_conjugates_and_negations_are_applied(torch, identity):
    z = torch.tensor([1 + 2j, 3 + 4j])
    assert plait.compile(identity("2xcomplex<f32>"))(z.conj())[0].tolist() == [1 - 2j, 3 - 4j]
    assert plait.compile(identity("2xf32"))(z.conj().imag)[0].tolist() == [-2, -4]


def test_tensors_without_data_or_with_gradients(torch, identity):
    function = plait.compile(identity("2xf32"), convert=True)
    with pytest.raises(plait.ArgumentError, match="has null data"):
        function(torch._efficientzerotensor(2))
    assert function(torch.ones(2, dtype=torch.float64, requires_grad=True))[0].tolist() == [1, 1]
