# Two schedulers behind one address, their stores, and two controllers. With docker/.env made from docker/.env.example:
#   docker compose -f docker/compose.yaml up --build --detach
name: jenkins-scheduler

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-jsched: &jsched
  <<: *confined
  build:
    context: ..
    dockerfile: docker/Dockerfile
  read_only: true
  tmpfs: [/tmp]

x-scheduler: &scheduler
  <<: *jsched
  env_file: .env
  environment:
    HOST: 0.0.0.0
    PORT: 3000
    JSCHED_TRUST_PROXY: ${FLEET_NETWORK:-172.29.77}.2
    # The balancer takes a second to notice an instance that is stopping.
    JSCHED_SHUTDOWN_DELAY_MS: 2000
    # The server's key is fetched over the network "stores", which no build can reach. Elsewhere use TLS.
    DATABASE_URL: mysql://jsched:${MYSQL_PASSWORD:?set it in docker/.env}@mysql:3306/jsched?allowPublicKeyRetrieval=true
    REDIS_URL: redis://redis:6379
    JSCHED_ADMIN_TOKEN: ${JSCHED_ADMIN_TOKEN:?set it in docker/.env}
    JSCHED_SECRET_KEY: ${JSCHED_SECRET_KEY:?set it in docker/.env}
    JSCHED_PUBLIC_URL: ${JSCHED_PUBLIC_URL:-http://127.0.0.1:3000}
    # The artifact store, unless docker/.env names another, or none.
    JSCHED_ARTIFACT_DEFAULT_DIR: /var/lib/jsched/artifacts
  volumes: ['shared:/var/lib/jsched']
  networks: [fleet, stores]
  depends_on:
    mysql: { condition: service_healthy }
    redis: { condition: service_started }
  stop_grace_period: 60s
  restart: unless-stopped

x-hook: &hook
  JSCHED_URL: http://balancer:3000
  JSCHED_ENROLMENT_TOKEN_FILE: /run/jsched/enrolment-token

x-controller: &controller
  <<: *confined
  build:
    context: ..
    dockerfile: docker/controller/Dockerfile
  networks: [fleet]
  depends_on:
    enrolment: { condition: service_completed_successfully }
  # In this image Jenkins restarts by exiting.
  restart: unless-stopped

services:
  balancer:
    <<: *confined
    image: haproxy:3.2-alpine
    read_only: true
    volumes: ['./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro']
    ports: ['${BALANCER_ADDRESS:-127.0.0.1:3000}:3000']
    networks:
      fleet: { ipv4_address: '${FLEET_NETWORK:-172.29.77}.2' }
    restart: unless-stopped

  scheduler-1: *scheduler
  scheduler-2: *scheduler

  # Makes the controllers' token and exits, unless the last one still works.
  enrolment:
    <<: *jsched
    entrypoint: [sh, -c]
    command:
      - >-
        JSCHED_TOKEN=$$(cat enrolment-token 2>/dev/null) jsched whoami 2>/dev/null ||
        { jsched tokens create controllers --role enrolment --controllers 2 >draft && mv draft enrolment-token; }
    environment:
      JSCHED_URL: http://scheduler-1:3000
      JSCHED_TOKEN: ${JSCHED_ADMIN_TOKEN}
    healthcheck: { disable: true }
    volumes: ['enrolment:/var/lib/jsched']
    networks: [fleet]
    depends_on:
      scheduler-1: { condition: service_healthy }

  controller-1:
    <<: *controller
    environment:
      <<: *hook
      JSCHED_CONTROLLER_NAME: controller-1
      JSCHED_CONTROLLER_URL: http://controller-1:8080
    volumes: ['controller-1:/var/jenkins_home', 'enrolment:/run/jsched:ro']

  controller-2:
    <<: *controller
    environment:
      <<: *hook
      JSCHED_CONTROLLER_NAME: controller-2
      JSCHED_CONTROLLER_URL: http://controller-2:8080
    volumes: ['controller-2:/var/jenkins_home', 'enrolment:/run/jsched:ro']

  mysql:
    image: mysql:8.4
    environment:
      MYSQL_DATABASE: jsched
      MYSQL_USER: jsched
      MYSQL_PASSWORD: ${MYSQL_PASSWORD}
      MYSQL_RANDOM_ROOT_PASSWORD: 'yes'
    volumes: ['mysql:/var/lib/mysql']
    networks: [stores]
    healthcheck:
      # Over TCP, which the image opens only after its first-time set-up.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 2s
      retries: 60
    restart: unless-stopped

  # All that Redis holds is rebuilt from MySQL, so it keeps nothing on disk.
  redis:
    image: redis:7
    command: [redis-server, --save, '', --maxmemory-policy, noeviction]
    networks: [stores]
    restart: unless-stopped

networks:
  # Builds run on this one, so only the balancer's fixed address is believed about who is calling.
  fleet:
    ipam:
      config:
        - subnet: ${FLEET_NETWORK:-172.29.77}.0/24
          ip_range: ${FLEET_NETWORK:-172.29.77}.128/25
  stores: { internal: true }

volumes:
  mysql:
  shared:
  enrolment:
  controller-1:
  controller-2:
