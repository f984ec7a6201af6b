#!/usr/bin/env python3
"""Mails one of Berth's notices, read from standard input, through sendmail.

    berth serve --notify-command '/etc/berth/mail.py --domain example.org'
"""
import argparse
import json
import re
import subprocess
import sys
from email.message import EmailMessage
from email.utils import formatdate

options = argparse.ArgumentParser(description="Mails one of Berth's notices, read from standard input.")
options.add_argument("--domain", required=True, help="mail for the user ann goes to ann@DOMAIN")
options.add_argument("--allow", action="append", default=[], metavar="DOMAIN", help="another domain that notify_to may name")
options.add_argument("--sendmail", default="/usr/sbin/sendmail")
options = options.parse_args()


def address(text):
    """Returns a plain address in a listed domain, or None. Anything more could name a program, a file or a relay."""
    match = re.fullmatch(r"([A-Za-z0-9_][A-Za-z0-9_.+-]*)(?:@([A-Za-z0-9.-]+))?", text.strip())
    domain = match and (match[2] or options.domain).lower()
    return f"{match[1]}@{domain}" if domain in map(str.lower, [options.domain, *options.allow]) else None


notice = json.load(sys.stdin.buffer)
job, event, ids = notice["job"], notice["event"], notice["jobs"]
if event == "end" and job["state"] == "failed" and "failure" in job.get("notify", []):
    sys.exit()  # the notice of its failure says the same

if event == "action_needed":
    what = "waits for " + {"user": "you", "admin": "an admin"}[notice["deferral"]["action_by"]]
    lines = [notice["deferral"]["message"], f"For ways out: berth why {job['id']}"]
else:
    what = "started" if event == "start" else "failed" if event == "failure" else job["state"]
    lines = [job.get("cause", "") if event != "start" else "", f"For more: berth job {job['id']}"]
if len(ids) > 1:
    what += f", as do {len(ids) - 1} more"
    lines.append("All of them: " + " ".join(map(str, ids[:100])) + (" ..." if ids[100:] else ""))

to = [address(a) for a in job.get("notify_to", "").split(",") if a.strip()]
if None in to:
    lines.append(f"This site does not send notices to all of: {job['notify_to']}")
if None in to or not to:
    to.append(address(notice["user"]))
to = list(dict.fromkeys(filter(None, to)))
if not to:
    sys.exit(f"user {notice['user']!a} has no address in {options.domain}")

# Only numbers, Berth's own words and checked addresses go in headers. The name is cut down to what is harmless there.
name = re.sub(r"[^A-Za-z0-9_.-]+", " ", job.get("name", ""))[:40].strip()
mail = EmailMessage()
mail["From"], mail["To"], mail["Date"] = f"berth@{options.domain}", ", ".join(to), formatdate()
mail["Subject"] = f"Job {job['id']} ({name}) {what}" if name else f"Job {job['id']} {what}"
mail["Message-ID"], mail["Auto-Submitted"] = f"<{notice['id']}@{options.domain}>", "auto-generated"
mail.set_content("\n\n".join(filter(None, [job.get("name"), *lines])), cte="quoted-printable")
sys.exit(subprocess.run([options.sendmail, "-i", "--", *to], input=mail.as_bytes()).returncode)
