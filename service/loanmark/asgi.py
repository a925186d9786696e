"""The app for any ASGI server, as in `uvicorn loanmark.asgi:app`, set up by the environment."""

from loanmark import settings
from loanmark.api.app import create_app

app = create_app(settings.load())
