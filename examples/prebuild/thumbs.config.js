import { defineConfig } from "batch-thumbs";

// docs/web-builds.md explains each of these.
export default defineConfig({
  input: "../../fixtures/imgs",
  inputId: "art",
  output: "public/img",
  size: ["400x", "800x", "1600x"],
  format: "webp",
  svg: "keep",
  name: "{dir}/{name}-{srcext}-{width}-{hash}.{ext}",
  manifest: true,
  baseUrl: "img/",
  stateDir: ".cache/thumbs",
  prune: true,
});
