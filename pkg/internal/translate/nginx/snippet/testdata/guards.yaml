- name: the nearest address rules decide, after those of annotations
  config:
    block-cidrs: 192.0.2.66
    http-snippet: deny 192.0.2.67;
  annotations:
    server-snippet: deny 192.0.2.13; allow 192.0.2.0/24; deny all;
  neighbours:
  - {annotations: {configuration-snippet: allow 198.51.100.1; deny all;}, rules: [shop.test Prefix /partner web]}
  - {annotations: {denylist-source-range: 198.51.100.2}, rules: [shop.test Prefix /listed web]}
  - {annotations: {denylist-source-range: 198.51.100.2, configuration-snippet: allow 198.51.100.0/24; deny all;}, rules: [shop.test Prefix /both web]}
  - {rules: [blog.test Prefix / web]}
  requests:
  - {send: /, from: 192.0.2.1}
  - {send: /, from: 192.0.2.13, status: 403}
  - {send: /, from: 198.51.100.1, status: 403}
  - {send: /partner, from: 198.51.100.1}
  - {send: /partner, from: 192.0.2.1, status: 403}
  - {send: /listed, from: 198.51.100.1}
  - {send: /both, from: 198.51.100.1}
  - {send: /both, from: 198.51.100.2, status: 403}
  - {send: /both, from: 192.0.2.1, status: 403}
  - {send: http://blog.test/, from: 192.0.2.66, status: 403}
  - {send: http://blog.test/, from: 192.0.2.67, status: 403}
  - {send: http://blog.test/, from: 192.0.2.1}

- name: satisfy any lets an address stand for the password, but not in another namespace
  annotations:
    auth-type: basic
    auth-secret: users
    server-snippet: satisfy any; allow 192.0.2.1; deny all;
  neighbours:
  - {name: other/api, annotations: {auth-url: "http://<gate>/"}, rules: [shop.test Prefix /api missing]}
  findings: ["warning: does not loosen the guards"]
  requests:
  - {send: /, from: 192.0.2.1}
  - {send: /, status: 401}
  - {send: /, with: ["Authorization: Basic YWRhOnRlYXBvdA=="]}

- name: limit_except guards the other methods
  annotations:
    configuration-snippet: |
      limit_except GET { allow 192.0.2.0/24; deny 192.0.2.13; deny all; }
  requests:
  - {send: /}
  - {send: HEAD /}
  - {send: POST /, status: 403, calls: []}
  - {send: POST /, from: 192.0.2.13}

- name: valid_referers
  annotations:
    configuration-snippet: |
      valid_referers none blocked server_names *.friends.test forum.test/shop/ ~\.search\.;
      if ($invalid_referer) { return 403; }
  requests:
  - {send: /}
  - {send: /, with: ["Referer: hidden"]}
  - {send: /, with: ["Referer: https://SHOP.test:8443/a"]}
  - {send: /, with: ["Referer: http://a.b.friends.test"]}
  - {send: /, with: ["Referer: http://forum.test/shop/1"]}
  - {send: /, with: ["Referer: http://www.search.test/"]}
  - {send: /, with: ["Referer: http://forum.test/other"], status: 403}
  - {send: /, with: ["Referer: http://shop.test.other.test/"], status: 403}
  - {send: /, with: ["Referer: http://other.test/a.friends.test"], status: 403}

- name: the global WAF guards a location unless it opts out
  config:
    enable-modsecurity: "true"
    modsecurity-snippet: |
      SecRuleEngine On
      SecRule ARGS:probe "@streq 1" "id:1,phase:1,deny,status:403"
  annotations:
    server-snippet: |
      location /guarded { proxy_pass http://<api>; }
      location /open { modsecurity off; proxy_pass http://<api>; }
  requests:
  - {send: "/guarded?probe=1", status: 403, calls: []}
  - {send: "/open?probe=1", body: api}

- name: an auth snippet changes the call alone, and can stand in for it
  annotations:
    auth-url: http://<gate>/verify
    auth-snippet: |
      proxy_method POST;
      proxy_set_header X-Uri $request_uri;
      auth_request_set $group $upstream_http_x_group;
      if ($request_uri = /public) { return 200; }
      if ($request_uri = /never) { return 403; }
      access_log off;
    configuration-snippet: |
      auth_request_set $user $upstream_http_x_user;
      auth_request_set $half $upstream_cookie_sso_1;
      proxy_set_header X-Who "$user/$group/$half";
      access_by_lua_block {
        if ngx.var.half ~= "" then
          ngx.header["Set-Cookie"] = "sso_1=" .. ngx.var.half .. ngx.var.auth_cookie:match("(; .*)")
        end
      }
  findings: ["note: line 4 ... oauth2-proxy"]
  requests:
  - {send: /a, with: ["Gate-Status: 401"], status: 401, calls: [gate POST /verify], sent: ["X-Uri: /a"]}
  - send: /a
    with: ["Gate-Header: X-User: ada", "Gate-Header: X-Group: staff", "Gate-Header: Set-Cookie: sso_0=a; Path=/", "Gate-Header: Set-Cookie: sso_1=b; Path=/"]
    sent: ["X-Who: ada/staff/b", "X-Uri:"]
    header: ["Set-Cookie: sso_0=a; Path=/ | sso_1=b; Path=/"]
  - {send: /public, with: ["Gate-Status: 401", "X-Who: root"], calls: [web GET /public], sent: ["X-Who: //"]}
  - {send: /never, status: 403, calls: []}

- name: the global auth snippet is for the global service alone
  config:
    allow-snippet-annotations: "false"
    global-auth-url: http://<gate>/global
    global-auth-snippet: proxy_set_header Gate-Status 403;
  neighbours: [{annotations: {auth-url: "http://<gate>/own"}, rules: [blog.test Prefix / web]}]
  requests:
  - {send: /, status: 403, calls: [gate GET /global]}
  - {send: http://blog.test/, calls: [gate GET /own, web GET /]}

- name: auth_request asks a location of the server
  annotations:
    server-snippet: |
      auth_request /auth;
      location = /auth {
        internal;
        proxy_pass http://<gate>/check;
        proxy_pass_request_body off;
        proxy_set_header X-Original-URI $request_uri;
      }
    configuration-snippet: auth_request_set $user $upstream_http_x_user; proxy_set_header X-User $user;
  neighbours:
  - {annotations: {configuration-snippet: auth_request off;}, rules: [shop.test Prefix /open web]}
  - {annotations: {configuration-snippet: auth_request /nowhere;}, rules: [shop.test Prefix /lost web]}
  findings: ["invalid: neighbour2 ... /nowhere"]
  requests:
  - {send: POST /a, with: ["Gate-Status: 401"], status: 401, calls: [gate GET /check], sent: ["X-Original-URI: /a"]}
  - {send: /a, with: ["Gate-Header: X-User: ada"], sent: ["X-User: ada"]}
  - {send: /open, with: ["Gate-Status: 401"], calls: [web GET /open]}
  - {send: /lost, status: 503, calls: []}

- name: a zone's rate is shared by all who name it
  config:
    http-snippet: |
      limit_req_zone $limited zone=slow:1m rate=1r/m;
      map $arg_user $limited { default $arg_user; root ""; }
  annotations:
    configuration-snippet: limit_req zone=slow burst=1 nodelay; limit_req_status 429;
  neighbours:
  - {annotations: {configuration-snippet: limit_req zone=slow;}, rules: [blog.test Prefix / web]}
  - annotations: {configuration-snippet: limit_req zone=slow; limit_req_dry_run on; add_header X-Limit $limit_req_status;}
    rules: [dry.test Prefix / web]
  - {annotations: {limit-rpm: "1", limit-burst-multiplier: "1", configuration-snippet: limit_req_status 420;}, rules: [own.test Prefix / web]}
  requests:
  - {send: "/?user=a"}
  - {send: "/?user=a"}
  - {send: "/?user=a", status: 429, calls: []}
  - {send: "http://blog.test/?user=a", status: 503}
  - {send: "http://dry.test/?user=a", header: ["X-Limit: REJECTED_DRY_RUN"]}
  - {send: "/?user=b"}
  - {send: "http://blog.test/?user=root"}
  - {send: "http://blog.test/?user=root"}
  - {send: http://own.test/}
  - {send: http://own.test/}
  - {send: http://own.test/, status: 420}
