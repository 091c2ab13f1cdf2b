%% Programs that keep growing, and their healthy twins. `defects' runs them.
-module(memory_defects).
-export([run/2]).
-import(defects, [pick/3, named/2, repeat/1, work/1]).

%% memory_growth
run(history, IsSick) ->
    Keeper = named(keeper, fun() -> keep([], IsSick) end),
    tick(fun() -> Keeper ! lists:seq(1, 3000) end);
run(slices, IsSick) ->
    Keeper = named(keeper, fun() -> keep([], true) end),
    tick(fun() ->
        spawn(fun() ->
            <<Head:100/binary, _/binary>> = binary:copy(<<"x">>, 100000),
            Keeper ! pick(IsSick, Head, binary:copy(Head))
        end)
    end);
%% The twin is a cache, which is full after a fifth of the time.
run(table, IsSick) ->
    Table = ets:new(keeper, [public]),
    tick(fun() ->
        Number = erlang:unique_integer([positive, monotonic]),
        ets:insert(Table, {pick(IsSick, Number, Number rem 80), lists:seq(1, 3000)})
    end);
run(atoms, IsSick) ->
    tick(fun() -> [list_to_atom(integer_to_list(pick(IsSick, erlang:unique_integer(), N))) || N <- lists:seq(1, 50)] end);
%% process_leak
run(orphans, IsSick) ->
    tick(fun() -> [spawn(fun() -> await_owner(pick(IsSick, infinity, 100)) end) || _ <- [1, 2, 3]] end);
run(sockets, IsSick) ->
    Opener = named(keeper, fun Loop() ->
        receive open -> {ok, Socket} = gen_udp:open(0, [{ip, loopback}]), IsSick orelse gen_udp:close(Socket), Loop() end
    end),
    tick(fun() -> Opener ! open end);
%% growing_backlog: the twins' servers keep up.
run(stuck_server, IsSick) ->
    Server = named(keeper, fun() -> IsSick andalso await_owner(infinity), keep([], false) end),
    [Server ! {event, N} || N <- lists:seq(1, 50000)],
    timer:sleep(1200);
run(slow_logger, IsSick) ->
    Server = named(keeper, fun Loop() -> receive _ -> IsSick andalso timer:sleep(1), Loop() end end),
    tick(fun() -> [Server ! {line, N} || N <- lists:seq(1, 20)] end).

tick(Step) -> repeat(fun() -> Step(), work(20), timer:sleep(1) end).

keep(Kept, KeepsAll) ->
    receive Item -> keep(pick(KeepsAll, [Item | Kept], [Item]), KeepsAll) end.

await_owner(Timeout) ->
    receive owner -> ok after Timeout -> ok end.
