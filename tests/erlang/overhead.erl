%% Workloads whose CPU time is compared untraced, under dbg's trace port, and under the recorder.
-module(overhead).
-export([main/1, run/1, fib/1, init/1, handle_call/3, handle_cast/2]).

%% Prints the nanoseconds that this VM and its parent took. With a file, it traces itself as the recorder does.
main([Workload | File]) ->
    {module, _} = code:ensure_loaded(gen_server),
    Port = [trace(list_to_atom(Workload), Name) || Name <- File],
    Before = cpu_ns(),
    run(list_to_atom(Workload)),
    [port_close(One) || One <- Port],
    timer:sleep(50),
    io:format("~b~n", [cpu_ns() - Before]),
    halt().

trace(Workload, File) ->
    Port = (dbg:trace_port(file, File))(),
    erlang:trace_pattern('receive', [{['_', '$1', '_'], [], [{message, '$1'}]}], []),
    [erlang:trace_pattern({?MODULE, fib, 1}, [{'_', [], [{message, {caller}}]}], [local]) || Workload =:= functions],
    Flags = [{tracer, Port}, monotonic_timestamp, procs, running, exiting, scheduler_id, garbage_collection, send, 'receive'] ++
        [Flag || Workload =:= functions, Flag <- [call, arity, return_to]],
    [erlang:trace(Who, true, Flags) || Who <- [new_processes, self()]],
    Port.

cpu_ns() ->
    {ok, Stat} = file:read_file("/proc/self/stat"),
    Parent = binary_to_list(lists:nth(4, binary:split(Stat, <<" ">>, [global]))),
    lists:sum([binary_to_integer(hd(binary:split(Times, <<" ">>))) ||
                  Pid <- [os:getpid(), Parent], Path <- filelib:wildcard("/proc/" ++ Pid ++ "/task/*/schedstat"),
                  {ok, Times} <- [file:read_file(Path)]]).

run(functions) -> fib(30);
run(messages) -> serve(2500, 0);
run(brief) -> serve(6, 1000);
run(realistic) -> serve(60, 1000).

%% 200 clients call 4 servers, and work between their calls.
serve(Calls, Work) ->
    Servers = [Pid || _ <- [1, 2, 3, 4], {ok, Pid} <- [gen_server:start(?MODULE, #{}, [])]],
    Clients = [spawn_monitor(fun() -> call(lists:nth(N rem 4 + 1, Servers), N, Calls, Work) end) || N <- lists:seq(1, 200)],
    [receive {'DOWN', Monitor, _, _, normal} -> ok end || {_, Monitor} <- Clients].

call(_, _, 0, _) -> ok;
call(Server, Key, Left, Work) -> gen_server:call(Server, {put, Key, work(Work)}), call(Server, Key, Left - 1, Work).

work(0) -> 0;
work(Items) -> erlang:crc32(term_to_binary(lists:sort([erlang:phash2(N) || N <- lists:seq(1, Items)]))).

fib(N) when N < 2 -> N;
fib(N) -> fib(N - 1) + fib(N - 2).

init(Store) -> {ok, Store}.
handle_call({put, Key, Value}, _, Store) -> {reply, ok, Store#{Key => Value}}.
handle_cast(_, Store) -> {noreply, Store}.
