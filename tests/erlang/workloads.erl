%% Programs whose events are known beforehand. They compile on OTP 18 to 29.
-module(workloads).

-export([await/1, checkout/3, ring/2, relay/1, fib/1, collect/1, mixed_round/0, crowd/1, idler/1]).
-export([monsters/0, odd_names/0, named/2, echo_ports/0]).

-spec await([{pid(), reference()}]) -> ok.
await(Children) ->
    lists:foreach(fun({_, Monitor}) -> receive {'DOWN', Monitor, _, _, _} -> ok end end, Children).

-spec checkout(pos_integer(), pos_integer(), non_neg_integer()) -> ok.
checkout(Carts, Calls, Work) ->
    shop:open(Work div 30),
    shop:checkout(Carts, Calls, Work),
    shop:close().

%% The caller and Size - 1 relays pass a token round Laps times.
-spec ring(pos_integer(), pos_integer()) -> ok.
ring(Size, Laps) ->
    First = lists:foldl(fun(_, Next) -> spawn(?MODULE, relay, [Next]) end, self(), lists:seq(2, Size)),
    lists:foreach(fun(Token) -> First ! Token, receive Token -> ok end end,
                  [{token, Lap} || Lap <- lists:seq(1, Laps)] ++ [stop]).

-spec relay(pid()) -> stop.
relay(Next) ->
    receive
        stop -> Next ! stop;
        Token -> Next ! Token, relay(Next)
    end.

-spec fib(non_neg_integer()) -> non_neg_integer().
fib(N) when N < 2 -> N;
fib(N) -> fib(N - 1) + fib(N - 2).

-spec collect(pos_integer()) -> ok.
collect(Rounds) ->
    lists:foreach(fun(_) -> _ = lists:seq(1, 2000), erlang:garbage_collect() end, lists:seq(1, Rounds)).

%% 200 calls, 200 tokens, 708 calls of fib/1, 5 collections and 25 spawns. The shop is open.
-spec mixed_round() -> ok.
mixed_round() ->
    Jobs = lists:duplicate(10, {shop, cart, [20, 0]}) ++ lists:duplicate(4, {?MODULE, fib, [10]})
        ++ [{?MODULE, ring, [10, 20]}, {?MODULE, collect, [5]}],
    await([spawn_monitor(Module, Function, Arguments) || {Module, Function, Arguments} <- Jobs]).

%% Count processes that all live to the end, and are each woken three times.
-spec crowd(pos_integer()) -> ok.
crowd(Count) ->
    Idlers = [spawn_monitor(?MODULE, idler, [self()]) || _ <- lists:seq(1, Count)],
    Wake = fun({Idler, _}) -> Idler ! ping, receive pong -> ok end end,
    lists:foreach(fun(_) -> lists:foreach(Wake, Idlers) end, [1, 2, 3]),
    lists:foreach(fun({Idler, _} = Child) -> Idler ! stop, await([Child]) end, Idlers).

-spec idler(pid()) -> ok.
idler(Parent) ->
    receive
        ping -> Parent ! pong, idler(Parent);
        stop -> ok
    end.

%% A message of 40 MB, and one nested 200,000 deep.
-spec monsters() -> ok.
monsters() ->
    Deep = lists:foldl(fun(N, Inner) -> [Inner, N] end, [], lists:seq(1, 200000)),
    lists:foreach(fun(Message) -> self() ! Message, receive _ -> ok end end,
                  [binary:copy(<<"secret!!">>, 5000000), Deep]).

%% Names that mean something to a spreadsheet, a terminal, JSON or markup.
-spec odd_names() -> ok.
odd_names() ->
    Names = ["=1+1", "+sum", "-minus", "@at", "a,\"b\"\nc", "<b>&amp;", "esc\e[2J\x1f", [229]],
    await([spawn_monitor(?MODULE, named, [list_to_atom(Name), {failed, "secret", 42}]) || Name <- Names]).

-spec named(atom(), term()) -> no_return().
named(Name, Reason) ->
    register(Name, self()),
    exit(Reason).

%% Opens one port, and has three lines echoed through it.
-spec echo_ports() -> ok.
echo_ports() ->
    Port = open_port({spawn, "cat"}, [binary, {line, 80}]),
    lists:foreach(fun(_) -> port_command(Port, "hello\n"), receive {Port, {data, _}} -> ok end end, [1, 2, 3]),
    true = port_close(Port),
    ok.
