%% What the node may use, and the counters of memory that are too slow to read at every interval.
-module(beamline_limits).
-export([new/1, sample/1]).
-export_type([limits/0]).

-record(limits, {
    backend :: atom(),
    fixed :: [beamline_samples:reading()],
    slow = [] :: [beamline_samples:reading()],
    due :: integer()
}).
-opaque limits() :: #limits{}.

-define(NODE, <<>>).
-define(SHORTEST_INTERVAL_NS, 250000000).
%% Counting persistent terms takes longer the more there are.
-define(TERM_NS, 50).
-define(REST_PER_READING, 500).

-spec new(Backend :: atom()) -> limits().
new(Backend) ->
    Counts = [
        {{Limit, ?NODE}, erlang:system_info(Limit)}
     || Limit <- [process_limit, port_limit, atom_limit]
    ],
    Memories =
        [1024 * Size || Size <- read_number("/proc/meminfo", <<"MemTotal:">>)] ++
            lists:flatmap(fun(File) -> read_number(File, <<>>) end, cgroup_files()),
    #limits{
        backend = Backend,
        fixed = Counts ++ [{{memory_limit, ?NODE}, lists:min(Memories)} || Memories =/= []],
        due = erlang:monotonic_time()
    }.

%% In a container its own group is the root.
-spec cgroup_files() -> [file:name_all()].
cgroup_files() ->
    Own =
        case prim_file:read_file("/proc/self/cgroup") of
            {ok, <<"0::", Line/binary>>} -> [hd(binary:split(Line, <<"\n">>))];
            _ -> []
        end,
    [<<"/sys/fs/cgroup", Group/binary, "/memory.max">> || Group <- [<<>> | Own]] ++
        ["/sys/fs/cgroup/memory/memory.limit_in_bytes"].

%% The one that follows the key, if there is one.
-spec read_number(file:name_all(), binary()) -> [integer()].
read_number(File, Key) ->
    Words =
        case prim_file:read_file(File) of
            {ok, Text} ->
                [<<>> | binary:split(Text, [<<" ">>, <<"\t">>, <<"\n">>], [global, trim_all])];
            {error, _} ->
                []
        end,
    try
        [_, Number | _] = lists:dropwhile(fun(Word) -> Word =/= Key end, Words),
        [binary_to_integer(Number)]
    catch
        error:_ -> []
    end.

-spec sample(limits()) -> {[beamline_samples:reading()], limits()}.
sample(#limits{due = Due} = Before) ->
    Now = erlang:monotonic_time(),
    Limits =
        case Now >= Due of
            true -> read_slow(Now, Before);
            false -> Before
        end,
    {Limits#limits.slow ++ Limits#limits.fixed, Limits}.

-spec read_slow(integer(), limits()) -> limits().
read_slow(Now, Limits) ->
    #{memory := Terms, count := Count} = persistent_term:info(),
    Resident = [{{resident_memory, ?NODE}, Bytes} || Bytes <- resident_bytes(Limits), Bytes > 0],
    Limits#limits{
        slow = [{{memory, persistent_term}, Terms} | Resident],
        due = Now + max(?SHORTEST_INTERVAL_NS, ?REST_PER_READING * ?TERM_NS * Count)
    }.

-spec resident_bytes(limits()) -> [integer()].
resident_bytes(#limits{backend = nif}) -> [beamline_tracer:resident_bytes()];
resident_bytes(_) -> [1024 * Size || Size <- read_number("/proc/self/status", <<"VmRSS:">>)].
