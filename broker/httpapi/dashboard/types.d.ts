// The page's own types. api.d.ts has those of the server's answers.

type Markup = { type: unknown; props: unknown };
type View = Markup | string | number | boolean | null | undefined | View[];
type Tone = "good" | "warn" | "bad" | "info" | "plain";

/** Parameters of an address. One that is undefined, false or empty is left out. */
type Query = Record<string, string | number | boolean | undefined>;

interface Section {
  title: string;
  view: (props: { overview: Overview }) => View;
  /** A path in a square of 16. */
  icon: string;
  count?: (overview: Overview) => number;
  warns?: boolean;
}

interface SharedState {
  route: { path: string[]; query: Record<string, string> };
  /** The last overview, and when it came by performance.now. */
  overview?: Overview;
  overviewAt: number;
  /** Why the overview is out of date, if it is. */
  trouble?: string;
  /** The longest rest of anything on the screen. */
  rest?: Rest;
  notice?: { text: string; failed: boolean };
  dialog?: () => View;
}

/** A time for which costly data is not read again. */
interface Rest {
  since: number;
  ms: number;
}

interface Loaded<T> {
  data?: T;
  /** With data, why that is out of date. */
  error?: Error;
  /** The data answers the request before this one. */
  pending: boolean;
}

/** Does something, and returns the sentence that confirms it. */
type Action = () => Promise<string>;

interface Column<Row> {
  title: string;
  cell: (row: Row) => View;
  class?: string;
}

/** The properties that tie a control to a value. */
interface Binding {
  name: string;
  value: string;
  onInput: (event: { currentTarget: { value: string } }) => void;
}

/** The Produce form. A format is "text", "base64", "null", or "schema:" and a subject. */
interface Draft {
  key: string;
  keyFormat: string;
  keyMessage: string;
  value: string;
  valueFormat: string;
  valueMessage: string;
  partition: string;
  headers: { id: number; key: string; value: string; format: string }[];
}
