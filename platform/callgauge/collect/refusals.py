"""Why the rating page turns a request down, in words for the rater."""

from http import HTTPStatus

from callgauge_workers.errors import CallgaugeError


class Refusal(CallgaugeError):
    """Its message is shown to strangers, so it names no call, study or file."""

    status: HTTPStatus = HTTPStatus.FORBIDDEN


class NotFound(Refusal):
    status = HTTPStatus.NOT_FOUND


class Finished(Refusal):
    status = HTTPStatus.GONE


class Invalid(Refusal):
    """Sending it again will never help."""

    status = HTTPStatus.UNPROCESSABLE_ENTITY


class TooLarge(Refusal):
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class TooEarly(Refusal):
    """The page sends it again later."""

    status = HTTPStatus.TOO_EARLY


class TooMany(Refusal):
    status = HTTPStatus.TOO_MANY_REQUESTS
