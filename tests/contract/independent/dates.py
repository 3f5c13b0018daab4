"""core/date-parse from its description alone."""

import datetime
import re

ENGLISH = "january february march april may june july august september october november december"
GERMAN = "januar februar märz april mai juni juli august september oktober november dezember"
DAY, MONTH, YEAR = "(?P<day>[0-9]{1,2})", "(?P<month>[0-9]{1,2})", "(?P<year>[0-9]{4})"
NAME = "(?P<name>[A-Za-zÄä]+)"
FORMS = {
    "ISO": [],
    "en-US": [f"{MONTH}/{DAY}/{YEAR}", f"{NAME} {DAY}, {YEAR}"],
    "en-GB": [f"{DAY}/{MONTH}/{YEAR}", f"{DAY} {NAME} {YEAR}"],
    "de-DE": [rf"{DAY}\.{MONTH}\.{YEAR}", rf"{DAY}\. {NAME} {YEAR}"],
}


def run(request):
    names = (GERMAN if request["locale"] == "de-DE" else ENGLISH).split()
    for form in [YEAR + "-(?P<month>[0-9]{2})-(?P<day>[0-9]{2})", *FORMS[request["locale"]]]:
        if match := re.fullmatch(form, request["text"].strip(" \t\r\n")):
            parts = match.groupdict()
            month = int(parts["month"]) if "month" in parts else names.index(parts["name"].lower()) + 1
            return {"date": datetime.date(int(parts["year"]), month, int(parts["day"])).isoformat()}
    raise ValueError("no date")
