"""What `harden` found travels with an upload to the release's page."""

import httpx

from tests.support import write_contract


def test_a_page_says_what_harden_found_or_that_it_is_not_measured(serve, operator):
    url = serve("./index", "--tokens", "tokens").url
    measured, other = (write_contract(operator.cwd, f"acme/{name}@1") for name in ("measured", "other"))
    operator("harden", measured, "--write")
    slips = operator.result("harden", measured, "--check")["slips"]
    operator("login", url, input=operator.token)
    operator("publish", measured, other, "--index", url)
    assert f"Hardening: no holes in {slips} slips" in httpx.get(f"{url}/contracts/acme/measured").text
    assert "Hardening: not measured" in httpx.get(f"{url}/contracts/acme/other").text
