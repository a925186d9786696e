FROM python:3.13-slim AS build
WORKDIR /source
COPY scripts/deploy/requirements.txt ./
RUN python -m venv /opt/loanmark && /opt/loanmark/bin/pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md ./
COPY service service
RUN /opt/loanmark/bin/pip install --no-cache-dir --no-deps . && /opt/loanmark/bin/pip check
# Some platforms run an image under a user ID of their own, in group 0.
COPY models models
RUN chmod -R g=u models

FROM python:3.13-slim
RUN useradd --uid 10001 --no-create-home loanmark && install -d -o 10001 -g 0 -m 770 /records
COPY --from=build /opt/loanmark /opt/loanmark
COPY --from=build --chown=10001:0 /source/models /models
ENV PATH=/opt/loanmark/bin:$PATH
ENV LOANMARK_MODELS_DIR=/models
ENV LOANMARK_DATABASE_URL=sqlite:////records/records.db
ENV LOANMARK_HOST=0.0.0.0
USER 10001
VOLUME /records
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.getenv('LOANMARK_PORT') or os.getenv('PORT') or 8000)); c.request('GET', '/health/ready'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["loanmark"]
CMD ["serve"]
