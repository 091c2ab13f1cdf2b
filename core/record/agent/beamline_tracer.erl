%% The tracer NIF, whose source is in core/record/tracer.
-module(beamline_tracer).
-export([load/2, enabled/3, trace/5, open_gate/0, choose/1, stop/0, status/0, drain/0, migrations/0]).

%% The library has to be a file for a moment, in the first folder that lets programs run from it.
-spec load(binary(), map()) -> ok | {error, string()}.
load(Library, Settings) ->
    load([Folder || Folder <- [os:getenv("TMPDIR"), "/tmp", "/dev/shm", "."], is_list(Folder), Folder =/= ""],
         Library, Settings, none).

-spec load([string()], binary(), map(), string() | none) -> ok | {error, string()}.
load([], _, _, Cause) ->
    {error, case Cause of none -> "no folder could be written to"; _ -> Cause end};
load([Parent | Others], Library, Settings, Cause) ->
    Folder = lists:concat([Parent, "/beamline-", os:getpid(), "-", erlang:unique_integer([positive])]),
    File = Folder ++ "/tracer.so",
    Remove = fun() -> _ = prim_file:delete(File), prim_file:del_dir(Folder) end,
    Result = prim_file:make_dir(Folder) =:= ok andalso
        begin
            beamline_guard:on_end(Remove),
            file:change_mode(Folder, 8#700) =:= ok andalso
                file:write_file(File, Library, [raw, exclusive]) =:= ok andalso
                erlang:load_nif(Folder ++ "/tracer", Settings)
        end,
    _ = Remove(),
    case Result of
        ok -> ok;
        {error, {_, Text}} when Cause =:= none -> load(Others, Library, Settings, Text);
        _ -> load(Others, Library, Settings, Cause)
    end.

-spec enabled(atom(), term(), term()) -> trace | discard.
enabled(_, _, _) -> erlang:nif_error(not_loaded).

-spec trace(atom(), term(), term(), term(), map()) -> ok.
trace(_, _, _, _, _) -> erlang:nif_error(not_loaded).

-spec open_gate() -> ok.
open_gate() -> erlang:nif_error(not_loaded).

-spec choose(pid()) -> ok.
choose(_) -> erlang:nif_error(not_loaded).

-spec stop() -> ok.
stop() -> erlang:nif_error(not_loaded).

-spec status() -> {Stop :: atom(), Events :: non_neg_integer(), IsOpen :: boolean(), IsShared :: boolean()}.
status() -> erlang:nif_error(not_loaded).

%% Pieces of blocks, up to about a megabyte. There are none where Beamline reads the pool itself.
-spec drain() -> [binary()].
drain() -> erlang:nif_error(not_loaded).

%% Since the last call.
-spec migrations() -> [{From :: pos_integer(), To :: pos_integer(), Count :: pos_integer()}].
migrations() -> erlang:nif_error(not_loaded).
