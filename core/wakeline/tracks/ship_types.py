"""AIS type codes and publishers' words, reduced to the kinds that a mariner tells apart."""

import re

UNKNOWN = "unknown"

# Codes from 1001 up are NOAA's, used until 2017. Code 57 is a pushboat in US waters.
_CODES = {
    "fishing": (30, 1001, 1002),
    "tug": (31, 32, 52, 57, 1023, 1025),
    "sailing": (36,),
    "pleasure": (37, 1019),
    "high-speed": range(40, 50),
    "pilot": (50,),
    "passenger": (*range(60, 70), *range(1012, 1016)),
    "cargo": (*range(70, 80), 1003, 1004, 1016),
    "tanker": (*range(80, 90), 1017, 1024),
    UNKNOWN: (0,),
}
SHIP_TYPES = (*(kind for kind in _CODES if kind != UNKNOWN), "other", UNKNOWN)
_WORDS = {
    UNKNOWN: r"unknown|undefined|unspecified|not available",
    "high-speed": r"high.?speed|\bhsc\b",
    "tanker": r"tanker|\bl[np]g\b|(gas|oil|crude|chemicals?|products?|bitumen) carrier|"
    r"油船|油轮|유조|탱커",
    "tug": r"\btug|\btow|push|拖船|拖轮|예선|예인",
    "fishing": r"fish|trawl|渔|어선",
    "pilot": r"pilot|引航|도선",
    "sailing": r"sail|帆船",
    "pleasure": r"pleasure|yacht|recreation|cabin|游艇|요트",
    "passenger": r"passenger|ferry|cruise|ro.?pax|客|여객",
    "cargo": r"cargo|container|bulk|carrier|reefer|ro.?ro|货|集装箱|화물",
}


def ship_type(value: str) -> str:
    """The kind of ship that a code or a description stands for."""
    value = re.sub(r"^1[\s.,'’](?=\d{3})", "1", value)  # a spreadsheet's thousands mark
    if code := re.fullmatch(r"(\d{1,6})([.,]0*)?", value):
        return next((kind for kind, codes in _CODES.items() if int(code[1]) in codes), "other")
    said = value.replace("_", " ").lower()
    return next((kind for kind, words in _WORDS.items() if re.search(words, said)), "other")
