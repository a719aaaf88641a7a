"""Errors in the shape that Google's APIs give them."""

from typing import Any

STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ALREADY_EXISTS",
    412: "FAILED_PRECONDITION",
    416: "OUT_OF_RANGE",
    501: "UNIMPLEMENTED",
}


class ApiError(Exception):
    def __init__(self, code: int, message: str, reason: str = "invalid", status: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.reason = reason
        self.status = status or STATUSES[code]

    def as_json(self) -> dict[str, Any]:
        detail = {"message": self.message, "domain": "global", "reason": self.reason}
        return {"error": {"code": self.code, "message": self.message, "status": self.status, "errors": [detail]}}


def invalid(message: str) -> ApiError:
    return ApiError(400, message)


def failed_precondition(message: str) -> ApiError:
    return ApiError(400, message, "badRequest", "FAILED_PRECONDITION")


def not_found(name: str) -> ApiError:
    return ApiError(404, f"The resource '{name}' was not found", "notFound")


def already_exists(name: str) -> ApiError:
    return ApiError(409, f"The resource '{name}' already exists", "alreadyExists")


def not_simulated(what: str) -> ApiError:
    return ApiError(501, f"The sandbox does not simulate {what}.", "notImplemented")
