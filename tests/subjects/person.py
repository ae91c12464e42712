"""Answers a program's questions at a terminal: person.py ANSWERS PROGRAM...

ANSWERS is JSON: pairs of some words of a question and what to type at it, each used once. Every
other question gets Enter. It exits as the program does, or with 99 if an answer was never asked for.
"""

import json
import os
import pty
import re
import select
import signal
import sys
import termios

MOST_QUESTIONS = 60
QUESTION = re.compile(r"[^\r\n]*[:?)\]] $")


def read(terminal: int) -> str:
    try:
        return os.read(terminal, 4096).decode(errors="replace")
    except OSError:
        return ""


def await_silence(terminal: int) -> None:
    """Turning the echo off discards whatever was typed before."""
    while termios.tcgetattr(terminal)[3] & termios.ECHO:
        select.select([], [], [], 0.01)


def main() -> int:
    answers: list[list[str]] = json.loads(sys.argv[1])
    child, terminal = pty.fork()
    if child == 0:
        os.execve(sys.argv[2], sys.argv[2:], {**os.environ, "TERM": "dumb"})
    signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
    signal.alarm(120)
    unanswered, asked = "", 0
    while shown := read(terminal):
        print(shown, end="")
        unanswered += shown
        if not (question := QUESTION.search(unanswered)):
            continue
        unanswered, asked = "", asked + 1
        if asked > MOST_QUESTIONS:
            os.kill(child, signal.SIGKILL)
            break
        if "not shown" in question[0]:
            await_silence(terminal)
        fitting = next((pair for pair in answers if pair[0] in question[0]), None)
        if fitting:
            answers.remove(fitting)
        os.write(terminal, f"{fitting[1] if fitting else ''}\n".encode())
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return 99 if answers and code == 0 else code


sys.exit(main())
