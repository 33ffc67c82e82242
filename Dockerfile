# docker build -t thumbs .
# docker run --rm --user "$(id -u):$(id -g)" -v "$PWD:/data" thumbs imgs thumb_imgs
FROM node:24-trixie-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# The packages for s3:// and --queue become dependencies, at the versions in the lock file.
# `--omit=dev` alone would keep TypeScript, which a dependency names as an optional peer.
RUN npm run build \
  && npm pkg set "dependencies[@aws-sdk/client-s3]=*" "dependencies.bullmq=*" "dependencies.ioredis=*" \
  && npm pkg delete devDependencies peerDependencies peerDependenciesMeta \
  && npm prune --omit=dev --omit=peer --ignore-scripts

FROM node:24-trixie-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ffmpeg fonts-dejavu-core \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
USER node
WORKDIR /data
ENTRYPOINT ["node", "/app/dist/bin.cjs"]
CMD ["--help"]
