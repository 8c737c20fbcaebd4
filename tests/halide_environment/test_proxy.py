import pytest

from tests.halide_environment.proxy import ProxyItem, Server

SAMPLES = "tests/halide_environment/sample_outcomes.py"


def test_each_outcome_in_the_halide_interpreter_is_reported_here(request):
    server = Server([SAMPLES])
    request.addfinalizer(server.stop)

    def run_sample(name):
        ProxyItem.from_parent(
            request.node.parent,
            name=name,
            nodeid=f"{SAMPLES}::{name}",
            original=request.node,
            server=server,
        ).runtest()

    run_sample("test_passes")
    with pytest.raises(pytest.fail.Exception, match=r"(?s)\(1 \+ 1\) == 3.*captured output"):
        run_sample("test_fails")
    with pytest.raises(pytest.skip.Exception, match=r"^a reason$"):
        run_sample("test_skips")
    with pytest.raises(pytest.fail.Exception, match="not collected"):
        run_sample("test_does_not_exist")
    with pytest.raises(pytest.fail.Exception, match=r"(?s)status -11.*in test_crashes"):
        run_sample("test_crashes")
    run_sample("test_passes")
