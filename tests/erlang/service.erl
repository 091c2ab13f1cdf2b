%% A web service that emits the events of Bandit and Plug. Each route has one planted cause of slowness, and
%% the service measures its own latencies.
-module(service).
-export([start/1, start_ledger/0, spin/1, percentile/2, query/0]).
-export([init/1, handle_call/3, handle_cast/2]).

-define(SECRET, <<"hunter2">>).

%% Gives its port.
start(LedgerNode) ->
    Caller = self(),
    {module, _} = code:ensure_loaded(telemetry),
    spawn(fun() ->
        latencies = ets:new(latencies, [named_table, public, duplicate_bag]),
        persistent_term:put(ledger, {ledger, LedgerNode}),
        [{ok, _} = gen_server:start({local, Name}, ?MODULE, Name, []) || Name <- [cache, pool, hoarder]],
        {ok, Listener} = gen_tcp:listen(0, [binary, {ip, loopback}, {packet, http_bin}, {active, false}, {backlog, 64}]),
        Caller ! inet:port(Listener),
        accept(Listener)
    end),
    receive {ok, Port} -> Port end.

start_ledger() ->
    {ok, _} = gen_server:start({local, ledger}, ?MODULE, ledger, []),
    ok.

%% Keeps the schedulers busy for so long.
spin(Milliseconds) ->
    Spinners = [spawn(fun Loop() -> recorded:fib(25), Loop() end) || _ <- lists:seq(1, 2000)],
    [timer:kill_after(Milliseconds, Spinner) || Spinner <- Spinners],
    ok.

percentile(Route, Percent) ->
    Times = lists:sort([Time || {_, Time} <- ets:lookup(latencies, list_to_binary(Route))]),
    lists:nth((length(Times) * Percent + 99) div 100, Times).

accept(Listener) ->
    {ok, Socket} = gen_tcp:accept(Listener),
    spawn(fun() -> serve(Socket, none) end),
    accept(Listener).

serve(Socket, Path) ->
    case gen_tcp:recv(Socket, 0) of
        {ok, {http_request, _, {abs_path, Asked}, _}} -> serve(Socket, Asked);
        {ok, http_eoh} -> respond(Socket, Path), serve(Socket, none);
        {ok, _Header} -> serve(Socket, Path);
        {error, _} -> ok
    end.

respond(Socket, Path) ->
    [<<>>, Name | _] = binary:split(Path, <<"/">>, [global]),
    Conn = #{method => <<"GET">>, request_path => Path, params => #{?SECRET => ?SECRET}, req_headers => [{?SECRET, ?SECRET}]},
    Last = #{conn => Conn#{status => 200, resp_body => ?SECRET}},
    Context = #{telemetry_span_context => make_ref(), plug => {?MODULE, ?SECRET}},
    Start = erlang:monotonic_time(),
    telemetry:execute([bandit, request, start], #{monotonic_time => Start}, Context#{conn => Conn}),
    Route = #{conn => Conn, route => <<"/", Name/binary, "/:id">>, router => ?MODULE},
    telemetry:span([plug, router_dispatch], Route, fun() -> {handle(Name), Last} end),
    _ = gen_tcp:send(Socket, <<"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok">>),
    Duration = erlang:monotonic_time() - Start,
    telemetry:execute([bandit, request, stop], #{duration => Duration}, maps:merge(Context, Last)),
    ets:insert(latencies, {Name, Duration}).

handle(<<"cache">>) -> gen_server:call(cache, {get, ?SECRET}), timer:sleep(1);
handle(<<"pool">>) -> gen_server:call(pool, checkout), timer:sleep(5), gen_server:cast(pool, checkin);
handle(<<"gc">>) -> gen_server:call(hoarder, touch), timer:sleep(1);
handle(<<"busy">>) -> timer:sleep(1), repeat_for(250, fun erlang:yield/0);
handle(<<"remote">>) -> gen_server:call(persistent_term:get(ledger), post).

repeat_for(Milliseconds, Work) -> repeat_until(erlang:monotonic_time(millisecond) + Milliseconds, Work).

repeat_until(Deadline, Work) ->
    Work(),
    erlang:monotonic_time(millisecond) >= Deadline orelse repeat_until(Deadline, Work).

query() ->
    timer:sleep(40),
    telemetry:execute([shop, repo, query], #{total_time => 40000000},
                      #{type => ecto_sql_query, repo => shop_repo, source => <<"prices">>, query => ?SECRET,
                        params => [?SECRET], result => {ok, ?SECRET}}),
    ok.

init(pool) -> {ok, {2, queue:new()}};
init(hoarder) -> {ok, {0, [{N} || N <- lists:seq(1, 1000000)]}};
init(_) -> {ok, 0}.

%% A virtual machine's core can stall for 100 ms. Where a route's tail is only a few requests, the slowest has to
%% outlast that.
handle_call({get, _}, _, Count) ->
    _ = [?MODULE:query() || Count rem 300 =:= 299],
    {reply, ok, Count + 1};
handle_call(checkout, From, {0, Waiting}) -> {noreply, {0, queue:in(From, Waiting)}};
handle_call(checkout, _, {Free, Waiting}) -> {reply, ok, {Free - 1, Waiting}};
handle_call(touch, _, {Count, Hoard}) ->
    _ = [repeat_for(250, fun erlang:garbage_collect/0) || Count =:= 39],
    _ = [garbage_collect() || Count rem 40 =:= 39],
    {reply, ok, {Count + 1, Hoard}};
handle_call(post, _, Count) ->
    timer:sleep(case Count of 4 -> 400; _ -> 40 end),
    {reply, ok, Count + 1}.

handle_cast(checkin, {Free, Waiting}) ->
    case queue:out(Waiting) of
        {{value, Next}, Rest} -> gen_server:reply(Next, ok), {noreply, {0, Rest}};
        {empty, _} -> {noreply, {Free + 1, Waiting}}
    end.
