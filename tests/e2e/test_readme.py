"""The README's pipeline and commands, and the manual's links."""
import re
import shlex
import subprocess
from decimal import Decimal

from harness import ROOT, wait_for


def test_the_pipeline_runs_as_written(weir, mosquitto):
    broker = mosquitto.start()
    readme = (ROOT / "README.md").read_text()
    readme = readme.replace("1883", str(broker.port)).replace("localhost", "127.0.0.1")
    weir.write("flow.yaml", re.search(r"```yaml\n(.*?)```", readme, re.DOTALL)[1])
    script = re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)[1].replace("\\\n", "")
    run, publish, inspect, replay = (shlex.split(line, comments=True) for line in script.splitlines())

    weir.start(*run[1:-1], ready="subscribed")
    subprocess.run([*publish, "-h", "127.0.0.1"], check=True)
    wait_for(lambda: weir.totals() == {"kiln": Decimal("2.5")})
    assert re.search(r"kiln +2\.5", weir.run(*inspect[1:]).stdout)
    assert "1 output," in weir.run(*replay[1:]).stdout


def test_every_link_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert [link for page, link in links if not (page.parent / link).exists()] == []
    assert {(page.parent / link).resolve() for page, link in links} >= set(pages[1:])
