import { defineConfig } from "batch-thumbs";

export default defineConfig({
  input: "../../fixtures/imgs/trip",
  output: "public/img",
  size: ["400x", "800x", "1600x"],
  format: ["webp", "jpeg"],
  manifest: true,
  baseUrl: "img/",
  stateDir: ".cache/thumbs",
  prune: true,
});
