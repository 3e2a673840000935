// The checks of the dashboard, in one process so that they share a browser. TestDashboard runs this.
import "./page/views.js";
import "./page/truth.js";
import "./page/actions.js";
import "./page/reading.js";
import "./page/tasks.js";
