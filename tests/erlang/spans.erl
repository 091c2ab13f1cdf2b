%% Emits spans of every kind, with a secret in each key that does not name one.
-module(spans).
-export([main/1, checkout/1]).
-export([init/1, handle_call/3, handle_cast/2]).

-define(SECRET, <<"hunter2">>).

main([Case | Arguments]) ->
    run(list_to_atom(Case), [list_to_integer(Argument) || Argument <- Arguments]),
    timer:sleep(20),
    halt().

run(libraries, []) ->
    Conn = #{method => <<"POST">>, status => 503, request_path => ?SECRET},
    span([bandit, request], #{conn => Conn}, fun() ->
        span([phoenix, router_dispatch], #{conn => Conn, route => <<"/carts/:id">>, plug_opts => ?SECRET}, fun() ->
            telemetry:execute([shop, repo, query], #{total_time => 1000},
                              secrets(#{type => ecto_sql_query, repo => 'Elixir.Shop.Repo', source => <<"carts">>})),
            span([finch, request], #{request => #{method => <<"GET">>, host => <<"bank">>, path => ?SECRET}}, fun pause/0)
        end)
    end),
    span([bandit, request], #{conn => Conn#{method => ?SECRET}}, fun pause/0),
    telemetry:execute([cowboy, request, start], #{}, secrets(#{req => #{method => <<"PUT">>, streamid => 3, path => ?SECRET}})),
    telemetry:execute([cowboy, request, stop], #{}, secrets(#{req => #{streamid => 3}, resp_status => <<"200 OK">>})),
    span([phoenix, live_view, handle_event], #{socket => #{view => 'Elixir.CartLive', assigns => ?SECRET}, event => <<"add">>}, fun pause/0),
    span([oban, job], #{job => #{worker => <<"Shop.Mail">>, queue => <<"mail">>, args => ?SECRET}}, fun() -> error(?SECRET) end),
    span([broadway, processor], #{topology_name => orders, name => first}, fun pause/0),
    span([thousand_island, connection], #{}, fun pause/0),
    span([shop, import], #{table => stock}, fun pause/0);
run(names, []) ->
    [span([phoenix, live_view, handle_event], #{socket => #{view => cart}, event => integer_to_binary(N)}, fun() -> ok end)
     || N <- lists:seq(1, 3000)];
%% Each of the ten good ones lasts 5 ms, among others that lack an end, end twice or outlast their parent.
run(odd, []) ->
    [begin
         emit(endless, start),
         emit(good, start),
         emit(outer, start),
         emit(inner, start),
         emit(outer, stop),
         emit(inner, stop),
         timer:sleep(5),
         emit(good, stop),
         emit(twice, start),
         emit(twice, stop),
         emit(twice, stop),
         timer:sleep(30)
     end || _ <- lists:seq(1, 10)];
run(functions, []) ->
    [try ?MODULE:checkout(N) catch error:_ -> ok end || N <- [0, 1, 2, 3, ?SECRET]];
%% Two requests overlap, and other processes end them, the later one first.
run(probes, []) ->
    Ender = fun(Tag, Wait) -> spawn_monitor(fun() -> timer:sleep(Wait), probe(Tag, 2) end) end,
    probe(?SECRET, 1),
    Slow = Ender(?SECRET, 100),
    timer:sleep(20),
    probe(<<"other">>, 1),
    [receive {'DOWN', Monitor, _, _, _} -> ok end || {_, Monitor} <- [Ender(<<"other">>, 10), Slow]];
%% So many requests, each of which makes so many calls.
run(work, [Requests, Calls]) ->
    {ok, Server} = gen_server:start({local, stock}, ?MODULE, [], []),
    Work = fun() -> [gen_server:call(Server, count) || _ <- lists:seq(1, Calls)] end,
    [span([shop, order], #{}, Work) || _ <- lists:seq(1, Requests)];
%% Prints the nanoseconds that one event takes.
run(events, [Requests]) ->
    Metadata = #{conn => #{method => <<"GET">>, status => 200}, route => <<"/carts/:id">>, telemetry_span_context => make_ref()},
    Start = erlang:monotonic_time(),
    repeat(Requests, fun() ->
        telemetry:execute([bandit, request, start], #{}, Metadata),
        telemetry:execute([plug, router_dispatch, start], #{}, Metadata),
        telemetry:execute([plug, router_dispatch, stop], #{duration => 0}, Metadata),
        telemetry:execute([bandit, request, stop], #{duration => 0}, Metadata)
    end),
    io:format("~b~n", [(erlang:monotonic_time() - Start) div (4 * Requests)]).

repeat(0, _) -> ok;
repeat(Left, Work) -> Work(), repeat(Left - 1, Work).

checkout(0) -> timer:sleep(5);
checkout(N) -> ?MODULE:checkout(N - 1).

probe(Tag, Mark) ->
    try dyntrace:put_tag(Tag) catch error:_ -> ok end,
    try dyntrace:p(Mark) catch error:_ -> ok end.

emit(Name, Phase) -> telemetry:execute([Name, Phase], #{}, #{}).

pause() -> timer:sleep(1).

span(Prefix, Metadata, Work) ->
    telemetry:span(Prefix, secrets(Metadata), fun() -> {Work(), secrets(Metadata)} end).

secrets(Metadata) ->
    Keys = [params, path_params, session, uri, query, cast_params, stacktrace, message, messages, conf, result, id, ?SECRET],
    maps:merge(maps:from_keys(Keys, ?SECRET), Metadata).

init(State) -> {ok, State}.
handle_call(count, _, State) -> {reply, lists:sum(lists:seq(1, 2000)), State}.
handle_cast(_, State) -> {noreply, State}.
