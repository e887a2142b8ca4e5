"""Routes for those who run the service."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from whyrec.service.access import needs
from whyrec.service.desk import AtDesk, as_json

router = APIRouter(tags=["Operations"])


@router.get("/health", summary="Whether the service answers")
@needs("public")
def health(desk: AtDesk) -> Response:
    return as_json({"status": "ok"})


@router.get("/metrics", summary="Prometheus metrics, over all workers", response_class=Response)
@needs("read")
def metrics(desk: AtDesk) -> Response:
    return Response(desk.metrics.as_text(), media_type=CONTENT_TYPE_LATEST)
