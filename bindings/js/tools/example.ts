// Serves the example page.

import { serve } from "./browser.js";

const site = await serve({ example: "example", dist: "dist" }, Number(process.env.PORT ?? 8000));
console.log(`${site.url}/example/`);
