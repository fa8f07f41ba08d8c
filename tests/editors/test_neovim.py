import json
import re
import subprocess
from pathlib import Path

from tests.changes.verifying import with_python
from tests.editors.programs import OFFLINE, environment, program
from tests.editors.shop import SHOP, propose_renaming

HERE = Path(__file__).parent


def test_locate_preview_and_apply_with_the_documented_setup(project, tmp_path):
    shop = with_python(project(SHOP))
    assert shop.cli("trust").returncode == 0
    propose_renaming(shop, "RATE", "FACTOR")
    manual = (HERE.parents[1] / "docs/editors.md").read_text()
    (setup := tmp_path / "init.lua").write_text(re.search(r"```lua\n(.*?)```", manual, re.DOTALL)[1])

    command = [*OFFLINE, program("nvim"), "--clean", "--headless", "-u", setup, "-l", HERE / "neovim.lua"]
    done = subprocess.run(command, cwd=shop.root, env=environment(tmp_path / "home"), capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["located"] == ["shop/cart.py", 4]
    assert "tests/test_cart.py:4 test_total" in seen["tests"]
    assert not seen["applies_unseen"]
    assert all(part in seen["preview"] for part in ("verified", "+FACTOR = 2", "+from shop.rates import FACTOR"))
    assert seen["disk_after_preview"] == "RATE = 2"
    assert "sum(prices) * FACTOR" in seen["applied"]
    assert shop.read("shop/rates.py") == "FACTOR = 2\n"
