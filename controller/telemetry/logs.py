"""Structured logs on standard error, one line for each record whatever users wrote."""

import logging
import sys
import traceback
from typing import Any

import orjson
import structlog
from structlog.typing import EventDict, ExcInfo


def _json(_logger: Any, _level: str, record: EventDict) -> str:
    return orjson.dumps(record, default=str).decode()


def _text(_logger: Any, _level: str, record: EventDict) -> str:
    def plain(value: object) -> str:
        text = str(value)
        return text if text.isprintable() and not {" ", '"'} & set(text) else repr(text)

    head = f"{record.pop('time')} {record.pop('level'):<7} {record.pop('event')}"
    return " ".join([head, *(f"{name}={plain(value)}" for name, value in record.items())])


def _trace(exc_info: ExcInfo) -> str:
    """Returns where an error was raised, and its type. Its text may quote a credential."""
    error_type, _, frames = exc_info
    return "".join((*traceback.format_tb(frames), error_type.__name__))


class _LibraryHandler(logging.Handler):
    """Logs where a library reported a problem. Its text may quote a request or a credential."""

    def emit(self, record: logging.LogRecord) -> None:
        cause = record.exc_info[0].__name__ if record.exc_info and record.exc_info[0] else None
        where = f"{record.name}:{record.lineno}"
        structlog.get_logger().warning("a library reported a problem", where=where, error=cause)


def configure(log_format: str | None, level: str) -> None:
    log_format = log_format or ("text" if sys.stderr.isatty() else "json")
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            structlog.processors.ExceptionRenderer(_trace),
            _json if log_format == "json" else _text,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.ERROR, handlers=[_LibraryHandler()], force=True)
