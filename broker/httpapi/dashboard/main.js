import { ignoreRepeats } from "./core/action.js";
import { startPolling } from "./core/load.js";
import { followAddress } from "./core/route.js";
import { h } from "./core/view.js";
import { render } from "./lib/preact.js";
import { Shell } from "./shell.js";

ignoreRepeats();
followAddress();
startPolling();
render(h(Shell, {}), document.body);
