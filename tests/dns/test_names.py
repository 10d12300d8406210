"""International names, as registries and browsers spell them."""

import pytest

from firstup.dns.names import canonical


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("Fußball.de.", "xn--fuball-cta.de"),
        ("βόλος.gr", "xn--nxasmm1c.gr"),
        ("*._tcp.BÜCHER.example", "*._tcp.xn--bcher-kva.example"),
        ("例え。テスト。", "xn--r8jz45g.xn--zckzah"),
        ("☃.example", "xn--n3h.example"),
        ("ab--c.xn--fuball-cta.de", "ab--c.xn--fuball-cta.de"),
    ],
)
def test_a_name_has_one_spelling_in_ascii(given, wanted):
    assert canonical(given) == wanted


@pytest.mark.parametrize("given", ["", ".", "ü..de", "ü ber.de", "ü" * 64 + ".de", "\ud800.de", "ü\\"])
def test_what_is_no_name_is_refused(given):
    with pytest.raises(ValueError, match="must be a DNS name"):
        canonical(given)
