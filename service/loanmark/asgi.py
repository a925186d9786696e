"""For any ASGI server: `uvicorn loanmark.asgi:app`. Settings come from the environment."""

from loanmark import settings
from loanmark.api.app import create_app

app = create_app(settings.load())
