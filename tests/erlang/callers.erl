%% Programs whose calls are known beforehand, and the ways in which people trace calls:
%%   erl -noshell -run callers main WAY PROGRAM OUTPUT NUMBER
-module(callers).

-export([main/1, fib/1, tails/1, throws/1, deep/1, serve/1, maps/1, naps/1, compiles/1]).

-spec main([string()]) -> no_return().
main([Way, Program, Output, Number]) ->
    _ = [{module, _} = code:ensure_loaded(M) || M <- [lists, timer]],
    record(list_to_atom(Way), list_to_atom(Program), Output, list_to_integer(Number)),
    halt(0).

-spec record(atom(), atom(), string(), integer()) -> term().
record(fprof, Program, Output, Number) ->
    fprof:apply(?MODULE, Program, [Number], [{file, Output}]);
record(analysis, _Program, Trace, _Number) ->
    ok = fprof:profile({file, Trace}),
    ok = fprof:analyse([{dest, Trace ++ ".analysis"}, {totals, true}]);
record(backtraces, Program, Output, Number) ->
    Pid = spawn(?MODULE, Program, [Number]),
    ok = file:write_file(Output, [backtrace_of(Pid) || _ <- lists:seq(1, 20)]);
record(untraced, Program, _Output, Number) ->
    ?MODULE:Program(Number);
record(Way, Program, Output, Number) ->
    {Flags, Actions} = flags_and_actions(Way),
    Port = (dbg:trace_port(file, Output))(),
    {Pid, Monitor} = spawn_monitor(fun() -> receive go -> ?MODULE:Program(Number), ok end end),
    _ = erlang:trace_pattern({?MODULE, '_', '_'}, [{'_', [], Actions}], [local]),
    1 = erlang:trace(Pid, true, [{tracer, Port}, timestamp, call, arity, running, procs, garbage_collection | Flags]),
    Pid ! go,
    receive {'DOWN', Monitor, _, _, _} -> ok end,
    Delivered = erlang:trace_delivered(all),
    receive {trace_delivered, all, Delivered} -> ok end,
    port_close(Port).

-spec flags_and_actions(atom()) -> {[atom()], [tuple()]}.
flags_and_actions(caller) -> {[return_to], [{message, {caller}}]};
flags_and_actions(no_caller) -> {[return_to], []};
flags_and_actions(dump) -> {[return_to], [{message, {process_dump}}]};
flags_and_actions(exception) -> {[], [{exception_trace}]};
flags_and_actions(both_returns) -> {[return_to], [{exception_trace}]};
flags_and_actions(no_returns) -> {[], []}.

-spec backtrace_of(pid()) -> iodata().
backtrace_of(Pid) ->
    timer:sleep(5),
    {backtrace, Text} = process_info(Pid, backtrace),
    ["Pid ", pid_to_list(Pid), "\n", Text, ".\n"].

-spec fib(non_neg_integer()) -> non_neg_integer().
fib(N) when N < 2 -> N;
fib(N) -> fib(N - 1) + fib(N - 2).

%% first/1 ends in a call of second/1, which calls leaf/1 and then ends in a call of third/1.
-spec tails(integer()) -> integer().
tails(N) -> first(N) + leaf(N).

-spec first(integer()) -> integer().
first(N) -> second(N + 1).

-spec second(integer()) -> integer().
second(N) -> third(leaf(N)).

-spec third(integer()) -> integer().
third(N) -> 1 + leaf(N).

-spec leaf(integer()) -> integer().
leaf(N) -> N * 2.

%% One exception unwinds sink/1 from N deep.
-spec throws(non_neg_integer()) -> integer().
throws(N) ->
    Caught = try sink(N) catch throw:Value -> Value end,
    1 + leaf(Caught).

-spec sink(non_neg_integer()) -> integer().
sink(0) -> case get(survives) of undefined -> throw(7); Value -> Value end;
sink(N) -> 1 + sink(N - 1).

-spec deep(non_neg_integer()) -> integer().
deep(N) -> down(N) + leaf(N).

-spec down(non_neg_integer()) -> integer().
down(0) -> 0;
down(N) -> 1 + down(N - 1).

%% A server's loop, with a tail call through dispatch/1 in every turn.
-spec serve(non_neg_integer()) -> integer().
serve(Turns) -> loop(Turns) + leaf(Turns).

-spec loop(non_neg_integer()) -> integer().
loop(0) -> length(get());
loop(Turns) -> dispatch(Turns).

-spec dispatch(pos_integer()) -> integer().
dispatch(Turns) -> loop(Turns - 1 + (third(Turns) band 0)).

%% The fun is called from a module that is not traced.
-spec maps(pos_integer()) -> integer().
maps(N) -> length(lists:map(fun(X) -> 1 + leaf(X) end, lists:seq(1, N))).

-spec naps(pos_integer()) -> integer().
naps(Milliseconds) -> nap(Milliseconds) + collect(20000).

-spec nap(pos_integer()) -> integer().
nap(Milliseconds) -> receive after Milliseconds -> 1 end.

-spec collect(pos_integer()) -> integer().
collect(Size) ->
    Kept = binary_to_list(binary:copy(<<0>>, Size)),
    true = erlang:garbage_collect(),
    length(Kept).

%% Real code with many paths: the compiler, on a module of N functions.
-spec compiles(pos_integer()) -> ok.
compiles(N) ->
    Texts = ["-module(made)." | [lists:flatten(io_lib:format(
        "f~b(L) when is_list(L) -> [{X, Y} || {X, <<Y:8, _/binary>>} <- L, X > ~b]; f~b(#{k := V}) -> V.", [I, I, I]))
        || I <- lists:seq(1, N)]],
    Forms = [begin {ok, Tokens, _} = erl_scan:string(Text), {ok, Form} = erl_parse:parse_form(Tokens), Form end
             || Text <- Texts],
    {ok, made, _} = compile:forms(Forms, [export_all, no_spawn_compiler_process]),
    ok.
