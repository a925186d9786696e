/**
 * The Decide page, a loan frontend in small: a form built from /models, answered by /predict.
 *
 * All that is on screen is drawn from one state. A result is shown only while it is for the very
 * request that the form now makes, so an answer cannot outlive its inputs or its version.
 */
import { withQuery } from "./address.js";
import { answerSummary } from "./answer.js";
import { ApplicantForm } from "./applicant-form.js";
import {
  applicantJson,
  labelOf,
  readEntries,
  storeEntries,
  storedEntries,
  typicalEntries,
} from "./applicant.js";
import { curlCommand, fetchJson } from "./client.js";
import { button, card, cautionNotices, errorPanel, notice, setContent } from "./components.js";
import { RecordCard } from "./decide-record.js";
import { answerCards, curlCard } from "./decide-results.js";
import { onLiveVersion, reportLiveVersion } from "./live-version.js";
import { chosenVersion, versionPicker } from "./versions.js";

const { el, note } = Draw;

const TYPING_PAUSE_MS = 120;
const TIMEOUT_SECONDS = 8;

/** The page: the answer, which follows as the user types, above the form and the reasons. */
export async function decidePage(context) {
  const page = new DecidePage(await chosenVersion(context), context.parameters.version);
  if (!context.parameters.version) {
    onLiveVersion((version) => page.followPromotion(version), context.signal);
  }
  return [versionPicker(context), page.element];
}

class DecidePage {
  /** With a `pinnedVersion`, the page asks that version and not the live one, and cannot record. */
  constructor(overview, pinnedVersion) {
    this.pinnedVersion = pinnedVersion;
    this.state = {
      overview,
      liveVersion: overview.version,
      entries: storedEntries() ?? typicalEntries(overview),
      promotionNotice: null,
      result: null, // {key, answers} or {key, error}
    };

    this.form = new ApplicantForm((name, text) => {
      this.setEntries(new Map(this.state.entries).set(name, { text, entered: true }));
    });
    this.recordCard = new RecordCard();
    this.cautions = el("div");
    this.headline = el("div", { class: "card headline", "aria-live": "polite" });
    this.details = el("div");
    const buttons = el(
      "div",
      { class: "buttons" },
      button("Typical values", () => this.setEntries(typicalEntries(this.state.overview))),
      button("Clear", () => this.setEntries(new Map())),
    );
    const applicantCard = card({ title: "Applicant", aside: buttons }, this.form.element);
    const left = el("div", {}, applicantCard, this.recordCard.element);
    const columns = el("div", { class: "split" }, left, this.details);
    this.element = el("div", { class: "decide" }, this.cautions, this.headline, columns);
    this.draw();
    this.ask();
  }

  update(changes) {
    Object.assign(this.state, changes);
    this.draw();
  }

  setEntries(entries) {
    storeEntries(entries);
    this.update({ entries });
    clearTimeout(this.typingTimer);
    this.typingTimer = setTimeout(() => this.ask(), TYPING_PAUSE_MS);
  }

  followPromotion(liveVersion) {
    if (liveVersion !== this.state.liveVersion) {
      this.update({ liveVersion });
      reportLiveVersion(liveVersion);
      this.ask();
    }
  }

  /** The form's readings, the `applicant` that they make, and the `key` of that request. */
  request() {
    const { overview, entries, liveVersion } = this.state;
    const readings = readEntries(overview.features, entries);
    const applicant = applicantJson(readings);
    return { readings, applicant, key: `${liveVersion} ${overview.identity} ${applicant}` };
  }

  /** Asks for the answers to the current request. Those of any earlier call are dropped. */
  async ask() {
    const thisCall = (this.latestCall = Symbol());
    this.update({ result: null });
    let result;
    try {
      await this.loadLiveVersion();
      result = await this.answerRequest();
    } catch (error) {
      result = { key: this.request().key, error };
    }
    if (thisCall === this.latestCall) {
      this.update({ result });
    }
  }

  async answerRequest() {
    const { overview } = this.state;
    const { applicant, key } = this.request();
    try {
      return { key, answers: applicant && (await this.predict(overview, applicant)) };
    } catch (error) {
      // A promotion makes an error, since the version that answers is not the form's.
      if (!this.pinnedVersion && error.status !== 0) {
        const ready = await fetchJson("health/ready").catch(() => overview);
        this.followPromotion(ready.version);
      }
      return { key, error };
    }
  }

  async predict({ version, models, default_model: defaultModel, policy }, body) {
    const requests = models.map(({ name }) => {
      const offer = name === defaultModel && policy?.amount ? true : null;
      const path = withQuery("predict", { model: name, version: this.pinnedVersion, offer });
      return fetchJson(path, { body, timeoutSeconds: TIMEOUT_SECONDS });
    });
    const answers = await Promise.all(requests);
    if (answers.some((answer) => answer.version !== version)) {
      throw new Error("The live version is changing.");
    }
    return answers;
  }

  /** Brings the overview level with the live version, if it is behind. */
  async loadLiveVersion() {
    if (this.state.liveVersion === this.state.overview.version) {
      return;
    }
    const overview = await fetchJson("models");
    const earlier = this.state.overview;
    if (overview.version !== earlier.version) {
      this.update({ overview, promotionNotice: promotionNotice(earlier, overview) });
    }
    this.update({ liveVersion: overview.version });
  }

  draw() {
    const { overview, promotionNotice } = this.state;
    const { readings, applicant, key } = this.request();
    const { answers, error } = this.state.result?.key === key ? this.state.result : {};
    const answer = answers?.find(({ model }) => model === overview.default_model);
    const untouched = readings.filter(({ entered }) => !entered);

    this.form.show(readings, { errors: error?.fieldErrors, warnings: answer?.warnings });
    this.recordCard.element.hidden = Boolean(this.pinnedVersion) || !overview.policy;
    this.recordCard.show({
      applicant,
      isAnswered: Boolean(answer),
      hasUntouched: untouched.length > 0,
    });
    setContent(this.cautions, cautionNotices(overview));
    setContent(
      this.headline,
      answer && answerSummary(answer, overview.positive),
      answer && note(headlineRemarks(answer, untouched.length, readings.length)),
      error && errorPanel(error, () => this.ask()),
      !answer && !error && el("p", { class: "waiting" }, waitingText(readings, applicant)),
      promotionNotice && notice(promotionNotice),
    );
    const path = withQuery("predict", { version: this.pinnedVersion });
    setContent(
      this.details,
      answer && [answerCards(overview, answer, answers), curlCard(curlCommand(path, applicant))],
    );
  }
}

function promotionNotice(earlier, overview) {
  const known = new Set(earlier.features.map(({ name }) => name));
  const added = overview.features.filter(({ name }) => !known.has(name)).map(labelOf);
  const fields = added.length > 0 ? ` It also needs: ${added.join(", ")}.` : "";
  return `${overview.version} has replaced ${earlier.version}. What you typed is kept.${fields}`;
}

/** What the headline alone would hide: a rule or a warning, and fields that were not entered. */
function headlineRemarks({ rules, warnings }, untouched, total) {
  const remarks = [
    rules.length > 0 && `Rule: ${rules[0].text}.`,
    warnings.length > 0 && "It has a warning.",
    untouched === total && "This is the answer for an example. Enter the applicant's own values.",
    untouched > 0 && untouched < total && `Not entered: ${untouched} of the ${total} fields.`,
  ];
  return remarks.filter(Boolean).join(" ");
}

function waitingText(readings, applicant) {
  const faulty = readings.filter(({ fault }) => fault).map(({ feature }) => labelOf(feature));
  if (faulty.length > 0) {
    return `No answer until this is corrected: ${faulty.join(", ")}.`;
  }
  return applicant ? "Waiting for the answer…" : "Enter the applicant's values to get an answer.";
}
