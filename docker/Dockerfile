# The scheduler. From the repository's root: docker build -f docker/Dockerfile -t jenkins-scheduler .
ARG NODE_IMAGE=node:24-trixie-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build
# Only the compiler reads typescript, types and source maps, and the first is an optional peer that pruning keeps.
RUN npm prune --omit=dev --ignore-scripts \
  && rm -r node_modules/typescript dist/.tsbuildinfo \
  && find node_modules dist -type f \( -name '*.map' -o -name '*.d.ts' -o -name '*.d.[cm]ts' \) -delete \
  && find node_modules -xtype l -delete
# A checkout's files may be their owner's alone.
RUN mkdir -p image/app image/usr/local/bin \
  && mv package.json node_modules dist groovy migrations image/app/ \
  && ln -s ../../../app/dist/main.js image/usr/local/bin/jsched \
  && chmod +x image/app/dist/main.js \
  && chmod -R a+rX,go-w image \
  && mkdir state

FROM ${NODE_IMAGE}
COPY --from=build /app/image /
# A new volume that is mounted here takes this owner.
COPY --from=build --chown=1000:1000 /app/state /var/lib/jsched
WORKDIR /var/lib/jsched
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
# The base image's user "node", by number, as Kubernetes can't tell by a name that it isn't root.
USER 1000:1000
EXPOSE 3000
HEALTHCHECK --interval=10s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/health/ready`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["jsched"]
CMD ["serve"]
